#include "patchers/c_string.hpp"

#include "base/text.hpp"

#include <bit>

namespace envpack {

namespace {

/// A site that was found in an installed file includes the NULs that an earlier patch left.
std::string_view without_padding(const Site& site) {
    return std::string_view(site.original)
        .substr(0, site.width == 1 ? site.original.find('\0') : std::string::npos);
}

} // namespace

std::string widen(std::string_view text, unsigned width) {
    if (width == 1) {
        return std::string(text);
    }
    std::string result;
    const auto put = [&](uint32_t unit) { result.append(bytes_of(unit), 0, width); };
    while (!text.empty()) {
        const auto lead = static_cast<unsigned char>(text[0]);
        const auto ones = static_cast<unsigned>(std::countl_one(lead));
        const size_t length = std::min<size_t>(std::max(ones, 1U), text.size());
        uint32_t point = lead & (0x7FU >> ones);
        for (const char byte : text.substr(1, length - 1)) {
            point = point << 6U | (byte & 0x3FU);
        }
        text.remove_prefix(length);
        if (width == 2 && point > 0xFFFF) {
            put(0xD800 + ((point - 0x10000) >> 10U));
            point = 0xDC00 + (point & 0x3FFU);
        }
        put(point);
    }
    return result;
}

size_t c_string_room(const Site& site, std::string_view placeholder) {
    const std::string needle = widen(placeholder, site.width);
    const std::string_view text = without_padding(site);
    const size_t count =
        needle.empty() ? 0 : (text.size() - replace_all(text, needle, "").size()) / needle.size();
    return needle.size() / site.width + (site.original.size() - text.size()) / std::max<size_t>(count, 1);
}

std::string patch_c_string(const Site& site, std::string_view placeholder, std::string_view prefix) {
    std::string patched =
        replace_all(without_padding(site), widen(placeholder, site.width), widen(prefix, site.width));
    if (patched.size() > site.original.size()) {
        return site.original;
    }
    patched.resize(site.original.size(), '\0');
    return patched;
}

} // namespace envpack
