#include "patchers/scan.hpp"

#include "base/memory.hpp"
#include "patchers/c_string.hpp"
#include "patchers/shebang.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

namespace envpack {
namespace {

constexpr size_t head_size = 8 * kib;

/// Finds each match in a file, which it reads one window at a time.
class FileSearch {
public:
    FileSearch(const ByteSource& file, std::string_view needle)
        : m_file(file), m_needle(needle), m_buffer(256 * kib + needle.size(), '\0') {
        read_window(0);
    }

    /// The first match at or after `from`, which must not go back from one call to the next. An empty needle
    /// has none.
    std::optional<uint64_t> find(uint64_t from) {
        if (m_needle.empty()) {
            return std::nullopt;
        }
        while (true) {
            const uint64_t window_end = m_window_start + m_window.size();
            if (from < window_end) {
                const size_t at = find_bytes(m_window.substr(from - m_window_start), m_needle);
                if (at != std::string_view::npos) {
                    return from + at;
                }
            }
            const bool is_last_window = m_window.size() < m_buffer.size();
            if (is_last_window) {
                return std::nullopt;
            }
            // Windows overlap, since a match may start in this one and end in the next.
            from = std::max(from, window_end - m_needle.size() + 1);
            read_window(from);
        }
    }

private:
    void read_window(uint64_t start) {
        const size_t count = m_file.read_at(start, m_buffer);
        m_window_start = start;
        m_window = std::string_view(m_buffer.data(), count);
    }

    const ByteSource& m_file;
    std::string_view m_needle;
    std::string m_buffer;
    std::string_view m_window; ///< the part of the buffer that was read
    uint64_t m_window_start = 0;
};

/// From `offset` to the next zero code unit, or to the end of the file.
std::string string_at(const ByteSource& file, uint64_t offset, unsigned width) {
    constexpr size_t piece_size = 4 * kib;
    const std::string terminator(width, '\0');
    std::string text;
    while (true) {
        const std::string piece = file.slice(offset + text.size(), piece_size);
        for (size_t at = 0; at + width <= piece.size(); at += width) {
            if (piece.compare(at, width, terminator) == 0) {
                return text.append(piece, 0, at);
            }
        }
        text += piece;
        if (piece.size() < piece_size) {
            return text;
        }
    }
}

/// Adds a site for each string with code units of `width` bytes that has the placeholder.
void add_c_strings(std::vector<Site>& sites, const ByteSource& file, std::string_view placeholder,
                   unsigned width) {
    const std::string needle = widen(placeholder, width);
    FileSearch search(file, needle);
    uint64_t from = 0;
    while (const auto offset = search.find(from)) {
        std::string original = needle + string_at(file, *offset + needle.size(), width);
        from = *offset + original.size();
        sites.push_back(
            {.kind = SiteKind::c_string, .offset = *offset, .original = std::move(original), .width = width});
    }
}

/// Sorts the sites, and keeps the first of any that overlap.
std::vector<Site> without_overlaps(std::vector<Site> sites) {
    std::sort(sites.begin(), sites.end(), [](const Site& a, const Site& b) {
        return std::tie(a.offset, a.width) < std::tie(b.offset, b.width);
    });
    std::vector<Site> kept;
    uint64_t end = 0;
    for (Site& site : sites) {
        if (site.offset >= end) {
            end = site.offset + site.original.size();
            kept.push_back(std::move(site));
        }
    }
    return kept;
}

} // namespace

std::string default_placeholder() {
    // In two pieces, so that relocating envpack itself cannot rewrite it.
    return std::string("/opt/anaconda1anaconda2").append("anaconda3");
}

Patches scan_text(const ByteSource& file, std::string_view name, const std::string& placeholder) {
    Patches patches{.placeholder = placeholder};
    uint64_t end_of_shebang = 0;
    if (auto site = find_shebang(file.slice(0, head_size), placeholder)) {
        end_of_shebang = site->original.size();
        patches.sites.push_back(std::move(*site));
    }
    const bool has_quoted_strings = name.ends_with(".py") || name.ends_with(".json");
    const SiteKind kind = has_quoted_strings ? SiteKind::quoted : SiteKind::text;
    FileSearch search(file, placeholder);
    uint64_t from = 0;
    while (const auto offset = search.find(from)) {
        if (*offset >= end_of_shebang) {
            patches.sites.push_back({.kind = kind, .offset = *offset, .original = placeholder});
        }
        from = *offset + placeholder.size();
    }
    return patches;
}

Patches scan_binary(const ByteSource& file, const std::string& placeholder) {
    std::vector<Site> sites;
    for (const unsigned width : {1U, 2U, 4U}) {
        add_c_strings(sites, file, placeholder, width);
    }
    return {.placeholder = placeholder, .sites = without_overlaps(std::move(sites))};
}

Patches scan_wheel_script(const ByteSource& file) {
    Patches patches;
    if (auto site = find_shebang(file.slice(0, head_size), "")) {
        patches.sites.push_back(std::move(*site));
    }
    return patches;
}

} // namespace envpack
