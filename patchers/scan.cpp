#include "patchers/scan.hpp"

#include "patchers/c_string.hpp"
#include "patchers/shebang.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t head_size = 8 * kib;

/// Calls `found(offset)` for each match; it returns the offset at which the search goes on.
void find_each(const ByteSource& file, std::string_view needle,
               const std::function<uint64_t(uint64_t)>& found) {
    std::string window(256 * kib + needle.size(), '\0');
    for (uint64_t base = 0, next = 0; !needle.empty(); base = next) {
        const size_t filled = file.read_at(base, window);
        while (next - base < filled) {
            const void* match =
                memmem(window.data() + (next - base), filled - (next - base), needle.data(), needle.size());
            if (match == nullptr) {
                break;
            }
            next = found(base + static_cast<uint64_t>(static_cast<const char*>(match) - window.data()));
        }
        if (filled < window.size()) {
            return;
        }
        next = std::max(next, base + filled - needle.size() + 1);
    }
}

/// From `offset` to the next zero code unit, or to the end of the file.
std::string string_at(const ByteSource& file, uint64_t offset, unsigned width) {
    const std::string terminator(width, '\0');
    std::string text;
    for (;;) {
        const std::string piece = file.slice(offset + text.size(), 4 * kib);
        for (size_t at = 0; at + width <= piece.size(); at += width) {
            if (piece.compare(at, width, terminator) == 0) {
                return text.append(piece, 0, at);
            }
        }
        text += piece;
        if (piece.size() < 4 * kib) {
            return text;
        }
    }
}

} // namespace

std::string default_placeholder() {
    // In two pieces, so that relocating envpack itself cannot rewrite it.
    return std::string("/opt/anaconda1anaconda2").append("anaconda3");
}

Patches scan_text(const ByteSource& file, std::string_view name, const std::string& placeholder) {
    Patches patches{placeholder, {}};
    uint64_t body = 0;
    if (auto site = find_shebang(file.slice(0, head_size), placeholder)) {
        body = site->original.size();
        patches.sites.push_back(std::move(*site));
    }
    const SiteKind kind =
        name.ends_with(".py") || name.ends_with(".json") ? SiteKind::quoted : SiteKind::text;
    find_each(file, placeholder, [&](uint64_t offset) {
        if (offset >= body) {
            patches.sites.push_back({kind, offset, placeholder});
        }
        return offset + placeholder.size();
    });
    return patches;
}

Patches scan_binary(const ByteSource& file, const std::string& placeholder) {
    std::vector<Site> found;
    for (const unsigned width : {1U, 2U, 4U}) {
        const std::string needle = widen(placeholder, width);
        find_each(file, needle, [&](uint64_t offset) {
            found.push_back(
                {SiteKind::c_string, offset, needle + string_at(file, offset + needle.size(), width), width});
            return offset + found.back().original.size();
        });
    }
    std::stable_sort(found.begin(), found.end(),
                     [](const Site& a, const Site& b) { return a.offset < b.offset; });
    Patches patches{placeholder, {}};
    uint64_t end = 0;
    for (Site& site : found) {
        if (site.offset >= end) {
            end = site.offset + site.original.size();
            patches.sites.push_back(std::move(site));
        }
    }
    return patches;
}

Patches scan_wheel_script(const ByteSource& file) {
    Patches patches;
    if (auto site = find_shebang(file.slice(0, head_size), "")) {
        patches.sites.push_back(std::move(*site));
    }
    return patches;
}

} // namespace envpack
