#include "export/blob.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <libdeflate.h>

namespace envpack {
namespace {

constexpr size_t piece_size = 2 * mib;
constexpr unsigned max_pending_pieces = 16;
constexpr int gzip_level = 4;

std::string gzip(std::string_view bytes) {
    const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
        libdeflate_alloc_compressor(gzip_level), libdeflate_free_compressor);
    if (!compressor) {
        throw std::bad_alloc();
    }
    std::string packed(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()), '\0');
    const size_t size =
        libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), packed.data(), packed.size());
    packed.resize(size);
    return packed;
}

} // namespace

std::string oci_digest(const Digest& digest) {
    return "sha256:" + digest.hex();
}

void LayerBlobWriter::append(std::string_view bytes) {
    m_tar_hash.update(bytes);
    while (!bytes.empty()) {
        if (m_pieces.empty() || m_pieces.back().size() == piece_size) {
            if (m_pieces.size() >= std::min(m_workers.count(), max_pending_pieces)) {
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
        m_gzip_hash.update(piece);
        m_file.write_at(m_size, piece);
        m_size += piece.size();
    }
    m_pieces.clear();
}

Blob LayerBlobWriter::finish() {
    flush();
    m_file.close();
    return {.media_type = fmt::format("{}+gzip", tar_layer_type),
            .file = m_file.path(),
            .digest = m_gzip_hash.finish(),
            .size = m_size,
            .diff_id = oci_digest(m_tar_hash.finish())};
}

} // namespace envpack
