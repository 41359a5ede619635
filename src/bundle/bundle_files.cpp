#include "bundle/bundle_files.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "bundle/damage.hpp"

#include <algorithm>
#include <deque>

#include <elf.h>

namespace envpack {
namespace {

constexpr uint64_t max_launcher_size = 256 * mib;
constexpr uint64_t copy_step = 4 * mib;
constexpr size_t part_suffix_size = 4; // ".001"

/// `index` counts from 0, and names count from 1.
std::string part_name(const std::string& name, uint64_t index) {
    return fmt::format("{}.{:03}", name, index + 1);
}

bool has_part_suffix(std::string_view path) {
    if (path.size() <= part_suffix_size) {
        return false;
    }
    const std::string_view suffix = path.substr(path.size() - part_suffix_size);
    return suffix.starts_with('.') && parse_number(suffix.substr(1)).value_or(0) > 0;
}

/// The hash of the part that starts at `start`, without the bytes that it has of the seal.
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

/// The file or the parts of a new bundle, written as if they were one file.
class OutputFiles {
public:
    OutputFiles(const std::string& path, const BundleForm& form, uint64_t total_size)
        : m_file_size(form.is_split() ? form.part_size : total_size) {
        for (uint64_t index = 0; index * m_file_size < total_size; ++index) {
            const bool is_program = index == 0 && !form.launcher.empty();
            m_names.push_back(form.is_split() ? part_name(path, index) : path);
            m_files.emplace_back(m_names.back(), is_program ? Executable::yes : Executable::no);
        }
    }

    const Strings& names() const { return m_names; }
    const File& file(size_t index) const { return m_files[index].file(); }

    void write_at(uint64_t offset, std::string_view bytes) const {
        while (!bytes.empty()) {
            const uint64_t start = offset % m_file_size;
            const std::string_view piece = bytes.substr(0, m_file_size - start);
            file(offset / m_file_size).write_at(start, piece);
            offset += piece.size();
            bytes.remove_prefix(piece.size());
        }
    }

    /// The first part appears last.
    void commit() {
        for (auto last = m_files.rbegin(); last != m_files.rend(); ++last) {
            last->commit(Sync::yes);
        }
    }

private:
    uint64_t m_file_size;
    Strings m_names;
    std::deque<AtomicFile> m_files;
};

/// Gives the seal a blank hash for each part. Each hash makes the seal longer, and so may call for one more.
void reserve_part_hashes(Seal& seal, uint64_t size_without_seal, const std::string& path) {
    while (seal.parts.size() * seal.part_size < size_without_seal + encode_seal(seal).size()) {
        seal.parts.emplace_back();
        if (seal.parts.size() > max_parts) {
            throw Error(Exit::usage,
                        fmt::format("cannot split {}: it would have more than {} parts", path, max_parts),
                        "give --split a larger size");
        }
    }
}

/// Removes what is left of an earlier build that had more than `count` parts.
void remove_parts_after(const std::string& path, uint64_t count) {
    for (uint64_t index = count; fs::exists(part_name(path, index)); ++index) {
        fs::remove_tree(part_name(path, index));
    }
}

} // namespace

uint64_t launcher_size(const File& file) {
    const auto header = load<Elf64_Ehdr>(file.slice(0, sizeof(Elf64_Ehdr)));
    const bool is_elf = std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    if (!is_elf || header.e_shoff >= max_launcher_size) {
        return 0;
    }
    // The section headers are the last thing in the program.
    return header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize;
}

BundleFiles::BundleFiles(const std::string& path) : m_name(path) {
    const bool names_a_part = has_part_suffix(path);
    if (names_a_part) {
        m_name.resize(path.size() - part_suffix_size);
    }
    const bool is_split = names_a_part || (!fs::exists(path) && fs::exists(part_name(path, 0)));
    const std::string first = is_split ? part_name(m_name, 0) : path;
    if (!fs::exists(first) || fs::is_folder(first)) {
        const bool has_later_part = is_split && fs::exists(path);
        throw Error(has_later_part ? Exit::damaged : Exit::usage,
                    fmt::format("cannot read the bundle {}: there is no such file", first),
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

void BundleFiles::require_size(uint64_t size) const {
    const uint64_t total_size = m_form.launcher.size() + size;
    if (!m_form.is_split()) {
        if (const auto fault = size_fault(m_name, total_size)) {
            throw WrongParts("it " + *fault, {m_name});
        }
        return;
    }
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

Strings write_bundle_files(const std::string& path, const BundleForm& form, const ByteSource& bundle,
                           uint64_t size, uint64_t seal_offset, Seal seal) {
    const uint64_t members_start = seal_offset + seal_size(bundle.slice(seal_offset, seal_header_size));
    const uint64_t members_size = size - members_start;
    const uint64_t seal_start = form.launcher.size() + seal_offset;
    seal.part_size = form.part_size;
    seal.parts.clear();
    if (form.is_split()) {
        reserve_part_hashes(seal, seal_start + members_size, path);
    }
    const uint64_t seal_end = seal_start + encode_seal(seal).size();

    OutputFiles output(path, form, seal_end + members_size);
    output.write_at(0, form.launcher + bundle.slice(0, seal_offset));
    for (uint64_t at = members_start; at < size; at += copy_step) {
        throw_if_interrupted();
        const std::string bytes = bundle.slice(at, std::min(copy_step, size - at));
        output.write_at(seal_end + (at - members_start), bytes);
    }
    for (size_t index = 0; index < seal.parts.size(); ++index) {
        seal.parts[index] = part_digest(output.file(index), index * form.part_size, seal_start, seal_end);
    }
    output.write_at(seal_start, encode_seal(seal));
    output.commit();
    if (form.is_split()) {
        remove_parts_after(path, output.names().size());
    }
    return output.names();
}

} // namespace envpack
