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

std::string part_name(const std::string& name, uint64_t index) {
    return fmt::format("{}.{:03}", name, index + 1);
}

/// Of the part that starts at `start`, without what it has of the seal.
Digest part_digest(const File& part, uint64_t start, uint64_t seal_start, uint64_t seal_end) {
    Sha256 hash;
    const Chunks next = part.chunks();
    for (auto chunk = next(); !chunk.empty(); start += chunk.size(), chunk = next()) {
        hash.update(chunk.substr(0, seal_start - std::min(start, seal_start)));
        hash.update(chunk.substr(std::min<uint64_t>(chunk.size(), seal_end - std::min(start, seal_end))));
    }
    return hash.finish();
}

} // namespace

uint64_t launcher_size(const File& file) {
    const auto header = load<Elf64_Ehdr>(file.slice(0, sizeof(Elf64_Ehdr)));
    const bool is_program =
        std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_shoff < max_launcher_size;
    return is_program ? header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize
                      : 0; // the section headers come last
}

BundleFiles::BundleFiles(const std::string& path) : m_name(path) {
    const bool numbered = path.size() > 4 && path.end()[-4] == '.' &&
                          parse_number(path.substr(path.size() - 3)).value_or(0) > 0;
    m_name.resize(path.size() - (numbered ? 4 : 0));
    const bool split = numbered || (!fs::exists(path) && fs::exists(part_name(path, 0)));
    const std::string first = split ? part_name(m_name, 0) : path;
    if (!fs::exists(first) || fs::is_folder(first)) {
        throw Error(fs::exists(path) && split ? Exit::damaged : Exit::usage,
                    fmt::format("cannot read the bundle {}: there is no such file", first),
                    "give the file that `envpack build` wrote");
    }
    m_first = File::open(first);
    m_form.part_size = split ? std::max<uint64_t>(m_first.size(), 1) : 0; // until the seal tells
    std::string launcher(launcher_size(m_first), '\0');
    launcher.resize(read_at(0, launcher));
    m_form.launcher = std::move(launcher);
}

size_t BundleFiles::read_at(uint64_t offset, std::span<char> into) const {
    offset += m_form.launcher.size();
    if (m_form.part_size == 0) {
        return m_first.read_at(offset, into);
    }
    size_t done = 0;
    for (size_t count = 1; count > 0 && done < into.size(); done += count, offset += count) {
        const std::string part = part_name(m_name, m_last_part = offset / m_form.part_size);
        const uint64_t start = offset % m_form.part_size;
        count = fs::exists(part)
                    ? File::open(part).read_at(
                          start, into.subspan(done, std::min(into.size() - done, m_form.part_size - start)))
                    : 0;
    }
    return done;
}

void BundleFiles::learn(const Seal& seal, uint64_t start, uint64_t end) {
    m_seal = seal;
    m_seal_start = m_form.launcher.size() + start;
    m_seal_end = m_form.launcher.size() + end;
    if (m_form.part_size != 0 &&
        seal.part_size >= min_part_size) { // else the user's own `split` made the parts
        m_form.part_size = seal.part_size;
    }
}

Strings BundleFiles::files(uint64_t size) const {
    Strings parts;
    while (m_form.part_size != 0 && parts.size() * m_form.part_size < size + m_form.launcher.size()) {
        parts.push_back(part_name(m_name, parts.size()));
    }
    return parts.empty() ? Strings{m_name} : parts;
}

void BundleFiles::expect(uint64_t size) const {
    size += m_form.launcher.size();
    const uint64_t step = m_form.part_size == 0 ? size : m_form.part_size;
    Strings faults;
    Strings wrong;
    for (uint64_t start = 0; start < size && faults.size() < max_parts; start += step) {
        const std::string file = m_form.part_size == 0 ? m_name : part_name(m_name, start / step);
        const std::string subject = m_form.part_size == 0 ? "it" : file;
        const uint64_t right = std::min(step, size - start);
        if (const fs::Status found = fs::status(file, fs::Follow::yes); found.kind == fs::Kind::absent) {
            faults.push_back(subject + " is missing");
            wrong.push_back(file);
        } else if (found.size != right) {
            faults.push_back(fmt::format("{} is {}, with {} bytes instead of {}", subject,
                                         found.size < right ? "cut short" : "too long", found.size, right));
            wrong.push_back(file);
        }
    }
    if (!faults.empty()) {
        throw WrongParts(join_some(faults, 20), wrong);
    }
}

Strings BundleFiles::damaged_parts() const {
    Strings damaged;
    if (m_form.part_size != 0 && m_seal_start == 0) { // not even the seal could be read
        for (uint64_t i = 0; i <= m_last_part; ++i) {
            damaged.push_back(part_name(m_name, i));
        }
    }

    for (size_t i = 0; m_form.part_size != 0 && i < m_seal.parts.size(); ++i) {
        const std::string part = part_name(m_name, i);
        if (!fs::exists(part) || part_digest(File::open(part), i * m_form.part_size, m_seal_start,
                                             m_seal_end) != m_seal.parts[i]) {
            damaged.push_back(part);
        }
    }
    return damaged;
}

Strings write_bundle_files(const std::string& path, const BundleForm& form, const ByteSource& bundle,
                           uint64_t size, uint64_t seal_offset, Seal seal) {
    const uint64_t body = seal_offset + seal_size(bundle.slice(seal_offset, seal_header_size));
    const uint64_t seal_start = form.launcher.size() + seal_offset;
    seal.part_size = form.part_size;
    seal.parts.clear();
    const auto total = [&] { return seal_start + encode_seal(seal).size() + size - body; };
    while (form.part_size != 0 &&
           seal.parts.size() * form.part_size < total()) { // each hash makes the seal longer
        if (seal.parts.emplace_back(); seal.parts.size() > max_parts) {
            throw Error(Exit::usage,
                        fmt::format("cannot split {}: it would have more than {} parts", path, max_parts),
                        "give --split a larger size");
        }
    }
    const uint64_t step = form.part_size == 0 ? total() : form.part_size;
    const uint64_t seal_end = seal_start + encode_seal(seal).size();
    Strings names;
    std::deque<AtomicFile> files;
    while (names.size() * step < total()) {
        names.push_back(form.part_size == 0 ? path : part_name(path, names.size()));
        files.emplace_back(names.back(),
                           files.empty() && !form.launcher.empty() ? Executable::yes : Executable::no);
    }
    const auto write = [&](uint64_t at, std::string_view bytes) {
        for (uint64_t count = 0; !bytes.empty(); at += count, bytes.remove_prefix(count)) {
            count = std::min<uint64_t>(bytes.size(), step - at % step);
            files[at / step].file().write_at(at % step, bytes.substr(0, count));
        }
    };
    write(0, form.launcher + bundle.slice(0, seal_offset));
    for (uint64_t at = body; at < size; at += 4 * mib) {
        throw_if_interrupted();
        write(seal_end + at - body, bundle.slice(at, std::min(4 * mib, size - at)));
    }
    for (size_t i = 0; i < seal.parts.size(); ++i) {
        seal.parts[i] = part_digest(files[i].file(), i * step, seal_start, seal_end);
    }
    write(seal_start, encode_seal(seal));
    std::for_each(files.rbegin(), files.rend(), [](AtomicFile& file) { file.commit(Sync::yes); });
    for (uint64_t i = names.size(); form.part_size != 0 && fs::exists(part_name(path, i));
         ++i) { // of an earlier, longer build
        fs::remove_tree(part_name(path, i));
    }
    return names;
}

} // namespace envpack
