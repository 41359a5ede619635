#pragma once

#include "base/file.hpp"

/// Where a bundle's bytes come from when they are not in `BundleFiles`.
namespace envpack {

/// A pipe, which can only be read from its start to its end. Any other order is an error.
class PipeSource : public ByteSource {
public:
    explicit PipeSource(File file) : m_file(std::move(file)) {}
    size_t read_at(uint64_t offset, std::span<char> into) const override;

private:
    File m_file;
    mutable uint64_t m_position = 0;
};

/// A `MemorySource` that owns its bytes.
class StringSource : public ByteSource {
public:
    explicit StringSource(std::string bytes) : m_bytes(std::move(bytes)) {}
    size_t read_at(uint64_t offset, std::span<char> into) const override;

private:
    std::string m_bytes;
};

} // namespace envpack
