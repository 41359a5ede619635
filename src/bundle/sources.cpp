#include "bundle/sources.hpp"

#include "base/error.hpp"

namespace envpack {

size_t PipeSource::read_at(uint64_t offset, std::span<char> into) const {
    if (offset != m_position) {
        throw system_error("seek in", m_file.path(), ESPIPE);
    }
    const size_t count = m_file.read_next(into);
    m_position += count;
    return count;
}

size_t StringSource::read_at(uint64_t offset, std::span<char> into) const {
    return MemorySource(m_bytes).read_at(offset, into);
}

} // namespace envpack
