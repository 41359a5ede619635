#include "export/image_archive.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "bundle/tar.hpp"

namespace envpack {
namespace {

constexpr std::string_view manifest_type = "application/vnd.oci.image.manifest.v1+json";

class ImageArchive {
public:
    explicit ImageArchive(const File& output) : m_output(output) {}

    void add(const std::string& name, uint64_t size, const Chunks& content) {
        if (m_names.insert(name).second) {
            put(tar::encode({name, size}));
            m_size += m_output.write_all(m_size, content);
            put(tar::padding(size));
        }
    }
    void add(const std::string& name, const std::string& text) { add(name, text.size(), chunks_of(text)); }

    /// Both return the descriptor.
    Json add_blob(const Blob& blob) {
        add(name_of(blob.digest), blob.size, File::open(blob.file).chunks());
        return descriptor(blob.media_type, blob.digest, blob.size);
    }
    Json add_blob(std::string_view media_type, const std::string& text) {
        add(name_of(sha256(text)), text);
        return descriptor(media_type, sha256(text), text.size());
    }

    void finish() { put(tar::end_of_archive()); }
    static std::string name_of(const Digest& digest) { return "blobs/sha256/" + digest.hex(); }

private:
    static Json descriptor(std::string_view media_type, const Digest& digest, uint64_t size) {
        return {{"mediaType", media_type}, {"digest", "sha256:" + digest.hex()}, {"size", size}};
    }
    void put(std::string_view bytes) { m_size += m_output.write_all(m_size, chunks_of(bytes)); }

    const File& m_output;
    uint64_t m_size = 0;
    path::Set m_names;
};

} // namespace

Digest write_image_archive(const File& output, const std::string& tag, const std::string& config,
                           const std::vector<Blob>& layers) {
    ImageArchive archive(output);
    archive.add("oci-layout", R"({"imageLayoutVersion":"1.0.0"})");
    Json manifest{{"schemaVersion", 2},
                  {"mediaType", manifest_type},
                  {"config", archive.add_blob("application/vnd.oci.image.config.v1+json", config)}};
    Json for_docker{{"Config", ImageArchive::name_of(sha256(config))}, {"RepoTags", Strings{tag}}};
    for (const Blob& layer : layers) {
        manifest["layers"].push_back(archive.add_blob(layer));
        for_docker["Layers"].push_back(ImageArchive::name_of(layer.digest));
    }
    Json listed = archive.add_blob(manifest_type, dump_json(manifest));
    listed["annotations"]["org.opencontainers.image.ref.name"] = tag;
    archive.add("index.json", dump_json({{"schemaVersion", 2}, {"manifests", Json::array({listed})}}));
    archive.add("manifest.json", dump_json(Json::array({for_docker})));
    archive.finish();
    return sha256(dump_json(manifest));
}

} // namespace envpack
