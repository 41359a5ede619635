#include "export/base_image.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "binary/elf.hpp"
#include "host/host_libraries.hpp"
#include "package/archive_reader.hpp"

namespace envpack {
namespace {

constexpr const char* how_to_save =
    "save an image with `docker save IMAGE -o FILE`, or `skopeo copy docker://IMAGE oci-archive:FILE`";

/// An archive's members, each in a numbered file.
class Members {
public:
    Members(const std::string& archive, const std::string& folder) {
        ArchiveReader reader(archive);
        size_t count = 0;
        while (const auto entry = reader.next()) {
            const FileEntry& member = entry->file;
            if (member.type == FileType::link ||
                !entry->hard_link.empty()) { // Docker's, for a repeated layer
                m_aliases[member.path] = member.type == FileType::link
                                             ? path::follow(member.path, member.target).value_or("")
                                             : entry->hard_link;
            } else if (member.type == FileType::file) {
                File file = File::create(path::join(folder, fmt::format("base-{}", count++)));
                const uint64_t size = file.write_all(0, reader.content());
                const Digest digest = sha256(file.chunks());
                if (member.path.starts_with("blobs/sha256/") && path::name(member.path) != digest.hex()) {
                    throw Error(Exit::damaged, fmt::format("its {} does not have that SHA-256", member.path),
                                "copy it again");
                }
                m_blobs[member.path] = {"", file.path(), digest, size};
                file.close();
            }
        }
    }

    bool has(const std::string& name) const { return m_blobs.contains(name); }

    const Blob& at(const std::string& name) const {
        const auto found = m_blobs.find(m_aliases.contains(name) ? m_aliases.at(name) : name);
        if (found == m_blobs.end()) {
            throw Error(Exit::damaged, fmt::format("it lacks {}", name), how_to_save);
        }
        return found->second;
    }

    Json json(const std::string& name) const {
        return parse_json(read_all(File::open(at(name).file).chunks(), 16 * mib, name), name, Exit::damaged);
    }

private:
    std::map<std::string, Blob> m_blobs;
    std::map<std::string, std::string> m_aliases;
};

/// The names of one image's members.
struct Candidate {
    std::string config;
    Strings layers;
};

std::string blob_name(const Json& descriptor) {
    return "blobs/" + replace_all(string_at(descriptor, "digest"), ":", "/");
}

/// An index may list further indexes, and platforms that were not saved.
void find_images(const Members& members, const Json& node, int depth,
                 std::map<std::string, Candidate>& found) {
    if (node.contains("config")) {
        Candidate& image = found[blob_name(node.at("config"))] = {blob_name(node.at("config")), {}};
        for (const Json& layer : member_of(node, "layers")) {
            image.layers.push_back(blob_name(layer));
        }
    }
    for (const Json& child : member_of(node, "manifests")) {
        if (depth < 3 && members.has(blob_name(child))) {
            find_images(members, members.json(blob_name(child)), depth + 1, found);
        }
    }
}

Candidate choose_image(const Members& members) {
    std::map<std::string, Candidate> found;
    if (members.has("index.json")) {
        find_images(members, members.json("index.json"), 0, found);
    } else if (members.has("manifest.json")) {
        for (const Json& image : members.json("manifest.json")) {
            found[image.at("Config")] = {image.at("Config"), strings_at(image, "Layers")};
        }
    } else {
        throw Error(Exit::usage, "it has neither index.json nor manifest.json", how_to_save);
    }
    std::erase_if(found, [&](const auto& entry) {
        const Json config = members.json(entry.first);
        return string_at(config, "os") != "linux" || string_at(config, "architecture") != "amd64";
    });
    if (found.size() != 1) {
        throw Error(Exit::usage,
                    fmt::format("it holds {} for linux/amd64, not one", counted(found.size(), "image")),
                    how_to_save);
    }
    return found.begin()->second;
}

/// Tells its compression by its bytes, since Docker's archives do not say.
Blob layer_from(Blob blob, const std::string& diff_id) {
    const std::string start = File::open(blob.file).slice(0, 4);
    const char* suffix = start.starts_with("\x1F\x8B") ? "+gzip" : start == "\x28\xB5\x2F\xFD" ? "+zstd" : "";
    if (*suffix == '\0' && diff_id != "sha256:" + blob.digest.hex()) {
        throw Error(Exit::damaged, fmt::format("its layer {} does not have that hash", diff_id),
                    "copy it again");
    }
    blob.media_type = std::string(tar_layer_type) + suffix;
    blob.diff_id = diff_id;
    return blob;
}

/// What this one layer tells of the image's files.
BaseImage survey(const Blob& layer, const std::string& prefix) {
    const Strings library_folders{"lib", "lib64", "lib/x86_64-linux-gnu"};
    BaseImage found;
    ArchiveReader reader(layer.file, ArchiveReader::Purpose::look);
    while (const auto entry = reader.next()) {
        const std::string& name = entry->file.path;
        const std::string_view folder = path::parent(name.starts_with("usr/") ? after(name, "/") : name);
        if (entry->file.type == FileType::file && has(library_folders, folder) &&
            (path::name(name) == "libc.so.6" || path::matches("libc-2.*.so", name))) {
            const std::string bytes = read_all(reader.content(), 64 * mib, name);
            if (const auto facts = read_elf(MemorySource(bytes))) {
                found.glibc = glibc_version_of(*facts);
            }
        }
        if (entry->file.type != FileType::folder && found.in_the_way.size() < 3 &&
            (path::within("/" + name, prefix) || path::within(prefix, "/" + name))) {
            found.in_the_way.push_back("/" + name);
        }
        if (path::name(folder) == "bin") {
            found.programs.emplace_back(path::name(name));
        }
    }
    return found;
}

BaseImage read_image(const Members& members, const std::string& prefix, Workers& workers) {
    const Candidate image = choose_image(members);
    BaseImage base{members.json(image.config)};
    const Strings diff_ids = strings_at(base.config.at("rootfs"), "diff_ids");
    if (diff_ids.size() != image.layers.size()) {
        throw Error(Exit::damaged, "its configuration and its manifest list different layers", how_to_save);
    }
    for (size_t i = 0; i < diff_ids.size(); ++i) {
        base.layers.push_back(layer_from(members.at(image.layers[i]), diff_ids[i]));
    }
    std::vector<BaseImage> surveys(base.layers.size());
    workers.for_each(surveys.size(), [&](size_t i) { surveys[i] = survey(base.layers[i], prefix); });
    for (const BaseImage& one : surveys) {
        base.glibc = one.glibc.empty() ? base.glibc : one.glibc;
        append(base.in_the_way, one.in_the_way);
        append(base.programs, one.programs);
    }
    for (const char* list : {"Env", "Entrypoint", "Cmd"}) {
        strings_at(member_of(base.config, "config"),
                   list); // a wrong type fails here, where the file is named
    }
    return base;
}

} // namespace

BaseImage read_base_image(const std::string& archive, const std::string& prefix, const std::string& folder,
                          Workers& workers) {
    const std::string action = "use the base image " + archive;
    if (fs::status(archive, fs::Follow::yes).kind != fs::Kind::file) {
        throw Error(Exit::usage, "there is no such file", how_to_save).during(action);
    }
    try {
        return read_image(Members(archive, folder), prefix, workers);
    } catch (const NotAnArchive& error) {
        throw Error(error.code(), error.what(), how_to_save).during(action);
    } catch (const Error& error) {
        throw error.during(action);
    } catch (const Json::exception& problem) {
        throw Error(Exit::damaged, problem.what(), how_to_save).during(action);
    }
}

} // namespace envpack
