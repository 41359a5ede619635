#include "patchers/patcher.hpp"

#include "patchers/c_string.hpp"
#include "patchers/quote.hpp"
#include "patchers/shebang.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::string replacement(const Site& site, std::string_view placeholder, std::string_view prefix) {
    switch (site.kind) {
    case SiteKind::quoted:
        return escape_in_string(prefix);
    case SiteKind::c_string:
        return patch_c_string(site, placeholder, prefix);
    case SiteKind::shebang:
        return patch_shebang(site, placeholder, prefix);
    case SiteKind::fixed:
        return site.replacement;
    case SiteKind::text:
        break;
    }
    return std::string(prefix);
}

} // namespace

Patcher::Patcher(const Patches& patches, std::string_view prefix) {
    for (const Site& site : patches.sites) {
        m_edits.push_back({site.offset, site.offset + site.original.size(), patched_size(site.offset),
                           replacement(site, patches.placeholder, prefix), site.original});
    }
}

uint64_t Patcher::patched_size(uint64_t pristine_size) const {
    return m_edits.empty() ? pristine_size
                           : m_edits.back().patched_end() + (pristine_size - m_edits.back().end);
}

void Patcher::apply(uint64_t offset, std::string_view bytes, const Write& write) const {
    auto edit =
        std::partition_point(m_edits.begin(), m_edits.end(), [&](const Edit& e) { return e.end <= offset; });
    while (!bytes.empty()) {
        uint64_t length = bytes.size();
        if (edit != m_edits.end() && offset >= edit->start) {
            if (offset == edit->start) {
                write(edit->patched_start, edit->replacement);
            }
            length = std::min(length, edit->end - offset);
            ++edit;
        } else {
            length = edit == m_edits.end() ? length : std::min(length, edit->start - offset);
            write(edit == m_edits.begin() ? offset : edit[-1].patched_end() + (offset - edit[-1].end),
                  bytes.substr(0, length));
        }
        offset += length;
        bytes.remove_prefix(length);
    }
}

bool Patcher::revert(const ByteSource& patched, const Write& write) const {
    uint64_t from = 0;
    uint64_t to = 0;
    const auto copy_until = [&](uint64_t end) {
        for (size_t length = 64 * kib; from < end; length = mib) {
            const std::string bytes = patched.slice(from, std::min<uint64_t>(length, end - from));
            if (!bytes.empty()) {
                write(to, bytes);
            }
            from += bytes.size();
            to += bytes.size();
            end = bytes.size() < length ? from : end;
        }
    };
    for (const Edit& edit : m_edits) {
        copy_until(edit.patched_start);
        if (from != edit.patched_start || patched.slice(from, edit.replacement.size()) != edit.replacement) {
            return false;
        }
        write(to, edit.original);
        from = edit.patched_end();
        to = edit.end;
    }
    copy_until(UINT64_MAX);
    return true;
}

std::string Patcher::apply(std::string_view whole_file) const {
    std::string patched;
    apply(0, whole_file, [&](uint64_t, std::string_view bytes) { patched += bytes; });
    return patched;
}

} // namespace envpack
