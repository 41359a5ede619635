#pragma once

#include "base/file.hpp"
#include "base/text.hpp"
#include "bundle/seal.hpp"

#include <atomic>

namespace envpack {

/// How a bundle is stored in files.
struct BundleForm {
    std::string launcher = {}; ///< the program in front of a self-extracting one
    uint64_t part_size = 0;    ///< it is cut into NAME.001, NAME.002 and so on, which `cat` joins

    bool is_split() const { return part_size != 0; }
};

constexpr uint64_t min_part_size = 16 * kib;
constexpr uint64_t max_parts = 500;
/// A message names no more parts than this.
constexpr size_t max_parts_shown = 20;

/// The file or the parts that hold a bundle. As a source, it gives the bundle's own bytes.
class BundleFiles : public ByteSource {
public:
    /// Any part's name, or the name without a number, stands for all the parts.
    explicit BundleFiles(const std::string& path);

    /// Without a part's number.
    const std::string& name() const { return m_name; }
    const BundleForm& form() const { return m_form; }
    size_t read_at(uint64_t offset, std::span<char> into) const override;

    /// Takes note of the seal, which lies from `start` to `end` in the bundle.
    void set_seal(const Seal& seal, uint64_t start, uint64_t end);
    /// The files that hold `size` bytes of bundle.
    Strings files(uint64_t size) const;
    /// Fails unless the files are all there, and add up to `size` bytes of bundle.
    void require_size(uint64_t size) const;
    /// Which parts to copy again, after damage was found. Empty unless it is split.
    Strings damaged_parts() const;

private:
    std::string m_name;
    File m_first;
    BundleForm m_form;
    std::optional<Seal> m_seal;
    uint64_t m_seal_start = 0; ///< these two count from the start of the first file, launcher included
    uint64_t m_seal_end = 0;
    mutable std::atomic<uint64_t> m_last_part_read = 0;
};

/// The length of the ELF program that `file` starts with; 0 if there is none.
uint64_t launcher_size(const File& file);

/// Writes the `size` bytes of `bundle` in that form, with `seal` in place of the one at `seal_offset`. Each
/// file appears whole. Returns their paths.
Strings write_bundle_files(const std::string& path, const BundleForm& form, const ByteSource& bundle,
                           uint64_t size, uint64_t seal_offset, Seal seal);

} // namespace envpack
