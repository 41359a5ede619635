#include "export/blob.hpp"

#include <libdeflate.h>

namespace envpack {
namespace {

constexpr size_t piece_size = 2 * mib;
constexpr int level = 4;

std::string gzip(std::string_view bytes) {
    const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!compressor) {
        throw std::bad_alloc();
    }
    std::string packed(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()), '\0');
    packed.resize(
        libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), packed.data(), packed.size()));
    return packed;
}

} // namespace

void LayerBlobWriter::append(std::string_view bytes) {
    m_plain.update(bytes);
    while (!bytes.empty()) {
        if (m_pieces.empty() || m_pieces.back().size() == piece_size) {
            if (m_pieces.size() >= std::min(m_workers.count(), 16U)) {
                flush();
            }
            m_pieces.emplace_back();
        }
        const std::string_view part = bytes.substr(0, piece_size - m_pieces.back().size());
        m_pieces.back() += part;
        bytes.remove_prefix(part.size());
    }
}

void LayerBlobWriter::flush() {
    m_workers.for_each(m_pieces.size(), [&](size_t i) { m_pieces[i] = gzip(m_pieces[i]); });
    for (const auto& piece : m_pieces) {
        m_packed.update(piece);
        m_file.write_at(m_size, piece);
        m_size += piece.size();
    }
    m_pieces.clear();
}

Blob LayerBlobWriter::finish() {
    flush();
    m_file.close();
    return {fmt::format("{}+gzip", tar_layer_type), m_file.path(), m_packed.finish(), m_size,
            fmt::format("sha256:{}", m_plain.finish().hex())};
}

} // namespace envpack
