#pragma once

#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/workers.hpp"

namespace envpack {

/// A part of a container image, in a file of its own.
struct Blob {
    std::string media_type;
    std::string file;
    Digest digest;
    uint64_t size = 0;
    std::string diff_id = {}; ///< of a layer: "sha256:" and the hash of its plain tar
};

constexpr std::string_view tar_layer_type = "application/vnd.oci.image.layer.v1.tar";

/// A hash as OCI spells it: "sha256:" and the hexadecimal digits.
std::string oci_digest(const Digest& digest);

/// Compresses a tar into a layer. gzip is the one compression that every runtime reads. Each piece is a gzip
/// member of its own, so that one large layer uses every core.
class LayerBlobWriter {
public:
    LayerBlobWriter(const std::string& file, Workers& workers)
        : m_file(File::create(file)), m_workers(workers) {}

    void append(std::string_view bytes);
    Blob finish();

private:
    void flush();

    File m_file;
    Workers& m_workers;
    Strings m_pieces; ///< of the tar, not yet compressed
    Sha256 m_tar_hash;
    Sha256 m_gzip_hash;
    uint64_t m_size = 0;
};

} // namespace envpack
