#include "patchers/c_string.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <bit>

namespace envpack {
namespace {

/// A site that was found in an installed file includes the NULs that an earlier patch left.
std::string_view without_padding(const Site& site) {
    if (site.width != 1) {
        return site.original;
    }
    return before(site.original, nul);
}

/// Decodes the UTF-8 sequence that starts `text`, and removes it. Bad bytes give some value too.
uint32_t take_code_point(std::string_view& text) {
    // The first byte starts with a 1 bit for each byte of the sequence, or with none for ASCII. Each of the
    // others holds six bits.
    const auto lead = static_cast<unsigned char>(text[0]);
    const auto ones = static_cast<size_t>(std::countl_one(lead));
    const size_t length = std::clamp<size_t>(ones, 1, text.size());
    uint32_t point = lead & (0x7FU >> ones);
    for (const unsigned char byte : text.substr(1, length - 1)) {
        point = (point << 6U) | (byte & 0x3FU);
    }
    text.remove_prefix(length);
    return point;
}

void append_code_unit(std::string& text, uint32_t unit, unsigned width) {
    text.append(bytes_of(unit), 0, width);
}

/// A code point that needs more than 16 bits becomes two surrogates, with ten bits in each.
void append_utf16(std::string& text, uint32_t point) {
    constexpr uint32_t first_with_surrogates = 0x10000;
    constexpr uint32_t high_surrogate = 0xD800;
    constexpr uint32_t low_surrogate = 0xDC00;
    if (point < first_with_surrogates) {
        append_code_unit(text, point, 2);
        return;
    }
    const uint32_t bits = point - first_with_surrogates;
    append_code_unit(text, high_surrogate + (bits >> 10U), 2);
    append_code_unit(text, low_surrogate + (bits & 0x3FFU), 2);
}

} // namespace

// A prefix may be any bytes. iconv and std::codecvt refuse bad UTF-8, and a static program cannot load
// iconv's converters.
std::string widen(std::string_view text, unsigned width) {
    if (width == 1) {
        return std::string(text);
    }
    std::string result;
    while (!text.empty()) {
        const uint32_t point = take_code_point(text);
        if (width == 2) {
            append_utf16(result, point);
        } else {
            append_code_unit(result, point, width);
        }
    }
    return result;
}

size_t c_string_room(const Site& site, std::string_view placeholder) {
    const std::string wide_placeholder = widen(placeholder, site.width);
    const std::string_view text = without_padding(site);
    const size_t padding = site.original.size() - text.size();
    // Every mention of the prefix in the string takes an equal share of the padding.
    const size_t mentions = std::max<size_t>(count_occurrences(text, wide_placeholder), 1);
    return wide_placeholder.size() / site.width + padding / mentions;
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
