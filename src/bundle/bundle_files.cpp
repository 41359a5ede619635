#include "bundle/bundle_files.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "binary/pe.hpp"
#include "bundle/damage.hpp"

#include <algorithm>

#include <elf.h>

namespace envpack {
namespace {

constexpr uint64_t max_launcher_size = 256 * mib;
constexpr size_t part_suffix_size = 4; // ".001"

/// What is wrong with a file that should have `expected` bytes, as the end of a sentence about it.
std::optional<std::string> size_fault(const std::string& file, uint64_t expected) {
    const fs::Status found = fs::status(file, fs::Follow::yes);
    if (found.kind == fs::Kind::absent) {
        return "is missing";
    }
    if (found.size == expected) {
        return std::nullopt;
    }
    const std::string_view fault = found.size < expected ? "cut short" : "too long";
    return fmt::format("is {}, with {} bytes instead of {}", fault, found.size, expected);
}

bool is_regular_file(const std::string& file) {
    return fs::exists(file) && fs::status(file, fs::Follow::yes).kind == fs::Kind::file;
}

Error not_among_parts(const std::string& file) {
    if (!fs::exists(file)) {
        return {Exit::usage, fmt::format("it has no part {}, and there is no such file", file),
                "check the name"};
    }
    return {Exit::damaged, fmt::format("{} is neither one of its parts nor a bundle of its own", file),
            "give the first part; or if that file should be a bundle, copy it again"};
}

/// Whether `path`, which ends like a part of `name`, is to be read as one.
bool is_meant_as_part(const std::string& path, const std::string& name) {
    if (!fs::exists(path)) {
        return !fs::exists(part_name(path, 0));
    }
    const std::optional<HeadStart> head = head_of_file(path);
    if (!head) {
        return true;
    }
    const uint64_t part_size = head->seal.part_size;
    if (part_size == 0) {
        return path ==
               part_name(name, 0); // the user's own `split` may have made it, which its size will tell
    }
    if (path == part_name(name, 0) && fs::exists(part_name(name, 1))) {
        return true;
    }
    // What `cat` joined keeps the seal of its parts.
    return fs::status(path, fs::Follow::yes).size <= part_size && fs::exists(part_name(name, 0));
}

} // namespace

std::string part_name(const std::string& name, uint64_t index) {
    return fmt::format("{}.{:03}", name, index + 1);
}

std::optional<std::string> without_part_number(std::string_view path) {
    if (path.size() <= part_suffix_size) {
        return std::nullopt;
    }
    const std::string_view suffix = path.substr(path.size() - part_suffix_size);
    if (!suffix.starts_with('.') || parse_number(suffix.substr(1)).value_or(0) == 0) {
        return std::nullopt;
    }
    return std::string(path.substr(0, path.size() - part_suffix_size));
}

Digest part_digest(const File& part, uint64_t start, uint64_t seal_start, uint64_t seal_end) {
    Sha256 hash;
    uint64_t position = start;
    const Chunks next = part.chunks();
    for (auto chunk = next(); !chunk.empty(); chunk = next()) {
        const uint64_t chunk_end = position + chunk.size();
        const uint64_t gap_start = std::clamp(seal_start, position, chunk_end) - position;
        const uint64_t gap_end = std::clamp(seal_end, position, chunk_end) - position;
        hash.update(chunk.substr(0, gap_start));
        hash.update(chunk.substr(gap_end));
        position = chunk_end;
    }
    return hash.finish();
}

std::optional<HeadStart> head_of_file(const std::string& file) {
    if (!is_regular_file(file)) {
        return std::nullopt;
    }
    const File opened = File::open(file);
    return find_head_start(opened, launcher_size(opened));
}

std::optional<HeadStart> head_of_parts(const std::string& name) {
    const std::string first = part_name(name, 0);
    if (!is_regular_file(first)) {
        return std::nullopt;
    }
    return find_head_start(BundleFiles(first));
}

uint64_t launcher_size(const File& file) {
    if (const uint64_t size = pe_program_size(file); size != 0) {
        return size < max_launcher_size ? size : 0;
    }
    const auto header = load<Elf64_Ehdr>(file.slice(0, sizeof(Elf64_Ehdr)));
    const bool is_elf = std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    if (!is_elf || header.e_shoff >= max_launcher_size) {
        return 0;
    }
    // The section headers are the last thing in the program.
    return header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize;
}

BundleFiles::BundleFiles(const std::string& path) : m_given(path), m_name(path) {
    const std::optional<std::string> shorter = without_part_number(path);
    bool is_split = !fs::exists(path) && fs::exists(part_name(path, 0));
    if (shorter && is_meant_as_part(path, *shorter)) {
        m_name = *shorter;
        is_split = true;
    }
    const std::string first = is_split ? part_name(m_name, 0) : path;
    if (!fs::exists(first) || fs::is_folder(first)) {
        const bool has_later_part = is_split && fs::exists(path);
        throw Error(
            has_later_part ? Exit::damaged : Exit::usage,
            fmt::format("cannot read the bundle {}: there is no such file", has_later_part ? first : path),
            "give the file that `envpack build` wrote");
    }
    m_first = File::open(first);
    if (is_split) {
        m_form.part_size = std::max<uint64_t>(m_first.size(), 1); // a guess, until the seal has been read
    }
    // While `m_form` has no launcher, `read_at` counts from the start of the first file.
    std::string launcher(launcher_size(m_first), '\0');
    const size_t count = read_at(0, launcher);
    launcher.resize(count);
    m_form.launcher = std::move(launcher);
}

size_t BundleFiles::read_at(uint64_t offset, std::span<char> into) const {
    offset += m_form.launcher.size();
    if (!m_form.is_split()) {
        return m_first.read_at(offset, into);
    }
    size_t done = 0;
    while (done < into.size()) {
        const uint64_t index = (offset + done) / m_form.part_size;
        const uint64_t start = (offset + done) % m_form.part_size;
        m_last_part_read = index;
        const std::string part = part_name(m_name, index);
        if (!fs::exists(part)) {
            break;
        }
        const size_t wanted = std::min(into.size() - done, m_form.part_size - start);
        const size_t count = File::open(part).read_at(start, into.subspan(done, wanted));
        if (count == 0) {
            break;
        }
        done += count;
    }
    return done;
}

void BundleFiles::set_seal(const Seal& seal, uint64_t start, uint64_t end) {
    m_seal = seal;
    m_seal_start = m_form.launcher.size() + start;
    m_seal_end = m_form.launcher.size() + end;
    // The seal knows of no parts if the user's own `split` made them.
    if (m_form.is_split() && seal.part_size >= min_part_size) {
        m_form.part_size = seal.part_size;
    }
}

Strings BundleFiles::files(uint64_t size) const {
    if (!m_form.is_split()) {
        return {m_name};
    }
    const uint64_t total_size = m_form.launcher.size() + size;
    Strings parts;
    for (uint64_t index = 0; index * m_form.part_size < total_size; ++index) {
        parts.push_back(part_name(m_name, index));
    }
    return parts;
}

void BundleFiles::settle_size(uint64_t size) {
    const uint64_t total_size = m_form.launcher.size() + size;
    if (m_given != m_name) {
        const uint64_t number = parse_number(m_given.substr(m_name.size() + 1)).value_or(1);
        const bool is_beyond_the_end = number - 1 > (total_size - 1) / m_form.part_size;
        if (is_beyond_the_end) {
            throw not_among_parts(m_given);
        }
    }
    const bool was_never_split = m_seal && m_seal->part_size == 0 && m_first.size() >= total_size;
    if (m_form.is_split() && was_never_split) {
        m_name = part_name(m_name, 0);
        m_form.part_size = 0;
    }
    if (m_form.is_split()) {
        require_parts(total_size);
    } else if (const auto fault = size_fault(m_name, total_size)) {
        throw WrongParts("it " + *fault, {m_name});
    }
}

void BundleFiles::require_parts(uint64_t total_size) const {
    Strings faults;
    Strings wrong_parts;
    for (uint64_t start = 0; start < total_size && faults.size() < max_parts; start += m_form.part_size) {
        const std::string part = part_name(m_name, start / m_form.part_size);
        const uint64_t expected = std::min(m_form.part_size, total_size - start);
        if (const auto fault = size_fault(part, expected)) {
            faults.push_back(part + " " + *fault);
            wrong_parts.push_back(part);
        }
    }
    if (!faults.empty()) {
        throw WrongParts(join_some(faults, max_parts_shown), wrong_parts);
    }
}

Strings BundleFiles::damaged_parts() const {
    Strings damaged;
    if (!m_form.is_split()) {
        return damaged;
    }
    if (!m_seal) { // without its hashes, the damage may be in any part that was read
        for (uint64_t index = 0; index <= m_last_part_read; ++index) {
            damaged.push_back(part_name(m_name, index));
        }
        return damaged;
    }
    for (size_t index = 0; index < m_seal->parts.size(); ++index) {
        const std::string part = part_name(m_name, index);
        const uint64_t start = index * m_form.part_size;
        if (!fs::exists(part) ||
            part_digest(File::open(part), start, m_seal_start, m_seal_end) != m_seal->parts[index]) {
            damaged.push_back(part);
        }
    }
    return damaged;
}

} // namespace envpack
