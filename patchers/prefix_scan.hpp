#pragma once

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "patchers/site.hpp"

namespace envpack {

/// Where a file that some other tool installed names its prefix.
struct PrefixMentions {
    Patches patches;
    bool has_more = false; ///< in places that cannot be rewritten safely
};

/// Looks for the first of `prefixes` that the file, at `path` in the prefix, has. No record tells a binary's
/// room: conda leaves NULs after a string, up to the 255 bytes of its placeholder. A library's search path,
/// which a compiler wrote with no room, is made relative to $ORIGIN if that fits.
PrefixMentions find_mentions(const ByteSource& file, const std::string& path, const Strings& prefixes);

/// A link's new target, if `target` leads by an absolute path into one of `prefixes`.
std::optional<std::string> relative_target(const std::string& link, const std::string& target,
                                           const Strings& prefixes);

} // namespace envpack
