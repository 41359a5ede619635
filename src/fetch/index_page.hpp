#pragma once

#include "base/text.hpp"

/// A project's page on a pip index, in HTML (PEP 503) or JSON (PEP 691), or a find-links page.
namespace envpack {

/// What to ask a server for, as pip does.
constexpr std::string_view index_page_types =
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.1, text/html;q=0.01";

/// All but the first two are empty if the page does not tell.
struct PageLink {
    std::string location; ///< absolute, and without a fragment
    std::string file;
    std::string hash; ///< "sha256=DIGITS"
    std::string requires_python;
    std::string upload_time;
    bool has_metadata = false; ///< PEP 658
    bool is_yanked = false;
};

/// None if the text is neither kind of page.
std::vector<PageLink> links_on_page(std::string_view text, const std::string& page_url);

/// An HTML page with these links.
std::string page_of_links(const std::vector<PageLink>& links);

} // namespace envpack
