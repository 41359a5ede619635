#include "package/layer.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Moves forward through a layer's tar.
class Cursor {
public:
    explicit Cursor(const Layer& layer) : m_layer(layer), m_file(File::open(layer.file)) {}

    /// The next bytes from `start` on, not past `end`.
    std::string_view take(uint64_t start, uint64_t end) {
        try {
            while (start >= m_frame_end) {
                const Frame& frame = m_layer.frames.at(m_next_frame++);
                m_next = decode_frame(m_file, m_position, frame);
                m_position += frame.size;
                m_chunk_start = m_frame_end;
                m_chunk = {};
                m_frame_end += frame.raw_size;
            }
            while (start >= m_chunk_start + m_chunk.size()) {
                m_chunk_start += m_chunk.size();
                m_chunk = m_next();
            }
        } catch (const Error& error) {
            throw DamagedContent(error, m_layer.file);
        }
        return m_chunk.substr(start - m_chunk_start, end - start);
    }

private:
    const Layer& m_layer;
    File m_file;
    size_t m_next_frame = 0;
    uint64_t m_position = 0;
    uint64_t m_frame_end = 0;
    Chunks m_next;
    std::string_view m_chunk;
    uint64_t m_chunk_start = 0;
};

} // namespace

MemberContent Layer::bare_content(std::string_view name, Executable executable) const {
    return {std::string(name), bare_size, executable == Executable::yes, file, 0, frames};
}

MemberContent Layer::table_content(std::string_view id) const {
    return {table_member(id), table_size, false, file, packed_size(frames), {table_frame}};
}

MemberContent Layer::data_content(std::string_view id) const {
    return {data_member(id), size, false, file, 0, frames};
}

void Layer::read(std::vector<const FileEntry*> entries,
                 const std::function<void(const FileEntry&, const Chunks&)>& use) const {
    std::stable_sort(entries.begin(), entries.end(),
                     [](const auto* a, const auto* b) { return a->offset < b->offset; });
    Cursor cursor(*this);
    uint64_t reached = 0;
    for (const FileEntry* entry : entries) {
        const uint64_t end = entry->offset + entry->size;
        uint64_t at = std::max(reached, entry->offset);
        use(*entry, [&] {
            const std::string_view chunk = at < end ? cursor.take(at, end) : std::string_view();
            at += chunk.size();
            return chunk;
        });
        reached = std::max(reached, end);
    }
}

} // namespace envpack
