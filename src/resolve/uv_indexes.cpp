#include "resolve/uv_indexes.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t pages_name_digits = 32;

void copy_page(Sources& sources, const std::string& index, const std::string& package,
               const std::string& folder) {
    const std::string location = project_page(index, package);
    const std::string copy = fmt::format("{}/{}/index.html", folder, package);
    if (sources.http().offline() && url::is_remote(index)) { // the last run's copy serves
        if (!fs::exists(copy)) {
            throw Error(
                Exit::failure,
                fmt::format("cannot read {}: it is not in the cache", sources.http().hide_secrets(location)),
                "run once without --offline");
        }
        return;
    }
    std::shared_ptr<const Page> page;
    fail_over("read an extra index", {sources.http().hide_secrets(location)}, [&](size_t) {
        page = sources.downloader().page(location, /*pinned=*/false);
        const bool is_absent = page->attempt.result == DownloadAttempt::Result::missing;
        return is_absent ? DownloadAttempt() : page->attempt;
    });
    if (page->links.empty()) {
        report::warn(fmt::format("{} has no package {}", sources.http().hide_secrets(index), package),
                     "check its URL and its `packages`; the other indexes are asked instead");
    }
    std::vector<PageLink> links = page->links;
    for (PageLink& link : links) {
        if (url::is_remote(link.location)) {
            url::Parts parts = url::Parts::of(link.location);
            parts.login.clear();
            link.location = parts.text();
        }
    }
    fs::make_folders(std::string(path::parent(copy)));
    replace_file(copy, page_of_links(links));
}

} // namespace

bool lacks_upload_times(Sources& sources, const std::string& index, const Strings& packages) {
    for (const auto& package : sources.manifest().as_of.empty() ? Strings() : packages) {
        const auto page = sources.downloader().page(project_page(index, package), /*pinned=*/false);
        if (!page->links.empty()) {
            return std::ranges::all_of(page->links,
                                       [](const PageLink& link) { return link.upload_time.empty(); });
        }
    }
    return false;
}

// JSON's strings are TOML's too.
std::string index_table(const std::string& location, bool lacks_times) {
    return fmt::format("[[index]]\nurl = {}\n{}", json_quoted(location),
                       lacks_times ? "exclude-newer = false\n" : "");
}

std::string extra_index_tables(Sources& sources, const MirrorList& index, const Strings& needed,
                               const std::string& pages_folder) {
    const Http& http = sources.http();
    const std::string& mirror = index.mirrors.front();
    const bool lacks_times =
        lacks_upload_times(sources, mirror, index.packages.empty() ? needed : index.packages);
    if (lacks_times) {
        report::warn(
            fmt::format("{} does not say when its files were uploaded, so as_of does not hold for it",
                        http.hide_secrets(mirror)),
            "pin the packages that come from there");
    }
    if (index.packages.empty()) {
        return index_table(http.for_solver(mirror), lacks_times);
    }

    const std::string identity = without_credentials(mirror) + " " + join(index.packages, " ");
    const std::string name = sha256(identity).hex().substr(0, pages_name_digits);
    const std::string folder = path::join(pages_folder, name);
    fs::make_folders(folder);
    for (const auto& package : index.packages) {
        copy_page(sources, mirror, package, folder);
    }
    // uv asks an explicit index for nothing, but uses its login for the files on its host.
    return index_table(url::from_path(folder), lacks_times) +
           index_table(http.for_solver(mirror), lacks_times) +
           fmt::format("explicit = true\nname = \"index-{}\"\n", sha256(fs::unique_name()).hex());
}

} // namespace envpack
