#include "patchers/c_string.hpp"

#include "base/text.hpp"

#include <bit>

namespace envpack {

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
    return widen(placeholder, site.width).size() / site.width;
}

std::string patch_c_string(const Site& site, std::string_view placeholder, std::string_view prefix) {
    std::string patched =
        replace_all(site.original, widen(placeholder, site.width), widen(prefix, site.width));
    if (patched.size() > site.original.size()) {
        return site.original;
    }
    patched.resize(site.original.size(), '\0');
    return patched;
}

} // namespace envpack
