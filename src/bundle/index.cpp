#include "bundle/index.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "bundle/tar.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::array<std::string_view, 5> kind_names{"conda", "wheel", "archive", "files", "generated"};

void expect(bool condition, std::string_view cause) {
    if (!condition) {
        throw Error(Exit::damaged, fmt::format("its index {}", cause));
    }
}

template <typename Pairs>
Json encode_pairs(const Pairs& pairs) {
    Json json = Json::array();
    for (const auto& [from, to] : pairs) {
        json.push_back(Json::array({escape_bytes(from), escape_bytes(to)}));
    }
    return json;
}

template <typename Pairs>
void decode_pairs(const Json& json, Pairs& pairs) {
    for (const Json& pair : json) {
        pairs.insert(pairs.end(), {percent_decode(pair.at(0).get<std::string>()),
                                   percent_decode(pair.at(1).get<std::string>())});
    }
}

Json encode_layer(const LayerUse& layer) {
    Json json{{"id", layer.id},
              {"folders", encode_pairs(layer.placement.folders)},
              {"moves", encode_pairs(layer.placement.moves)},
              {"links", encode_pairs(layer.placement.links)},
              {"omit", Json::array()}};
    for (const auto& path : layer.placement.omit) {
        json["omit"].push_back(escape_bytes(path));
    }
    return json;
}

LayerUse decode_layer(const Json& json) {
    LayerUse layer{json.at("id"), {}};
    decode_pairs(member_of(json, "folders"), layer.placement.folders);
    decode_pairs(member_of(json, "moves"), layer.placement.moves);
    decode_pairs(member_of(json, "links"), layer.placement.links);
    for (const auto& path : strings_at(json, "omit")) {
        layer.placement.omit.insert(percent_decode(path));
    }
    return layer;
}

Json encode_package(const Package& package) {
    Json json{
        {"kind", kind_name(package.kind)}, {"name", package.name},           {"version", package.version},
        {"build", package.build},          {"file", package.file},           {"sha256", package.sha256},
        {"license", package.license},      {"requested", package.requested}, {"layers", Json::array()}};
    if (!package.conda_record.empty()) {
        json["conda_record"] = Json::parse(package.conda_record);
    }
    for (const auto& [key, value] :
         {std::pair("dist_info", package.dist_info), {"cuda", package.cuda}, {"cudnn", package.cudnn}}) {
        if (!value.empty()) {
            json[key] = value;
        }
    }
    for (const LayerUse& layer : package.layers) {
        json["layers"].push_back(encode_layer(layer));
    }
    return json;
}

Package decode_package(const Json& json) {
    const auto* kind = std::find(kind_names.begin(), kind_names.end(), string_at(json, "kind"));
    expect(kind != kind_names.end(), "has an unknown kind of package");
    Package package{static_cast<PackageKind>(kind - kind_names.begin()),
                    json.at("name"),
                    string_at(json, "version"),
                    string_at(json, "build"),
                    string_at(json, "file"),
                    string_at(json, "sha256"),
                    string_at(json, "license"),
                    json.value("requested", false)};
    if (package.kind == PackageKind::conda) {
        expect(json.at("conda_record").is_object(), "lacks a conda record");
        package.conda_record = dump_json(json.at("conda_record"));
    }
    package.dist_info = string_at(json, "dist_info");
    package.cuda = string_at(json, "cuda");
    package.cudnn = string_at(json, "cudnn");
    for (const Json& layer : json.at("layers")) {
        package.layers.push_back(decode_layer(layer));
    }
    return package;
}

std::vector<Member> decode_members(const Json& json) {
    std::vector<Member> members;
    uint64_t end = 0;
    for (const Json& item : json) {
        Member member{item.at("name"), item.at("offset"), item.at("size"), item.at("frames")};
        const uint64_t raw = raw_size(member.frames);
        expect(item.at("encoding") == "zstd", "has an unknown encoding");
        expect(member.offset == end, "leaves bytes uncovered");
        expect(raw >= tar::record_size && member.size <= raw - tar::record_size,
               "has a member larger than its frames");
        end += packed_size(member.frames);
        expect(end < uint64_t{1} << 50U, "is of an impossible size");
        members.push_back(std::move(member));
    }
    expect(!members.empty() && members.back().name == trailer_member, "does not end with the trailer");
    return members;
}

/// `requires` maps each feature that a reader must know to the first envpack that knows it.
void refuse_newer(const Json& json) {
    const std::string hint = "use the envpack-offline inside the bundle: tar -xf BUNDLE envpack-offline";
    if (json.at("format") != bundle_format) {
        throw Error(Exit::failure,
                    fmt::format("it has format {}, which needs {} or later", dump_json(json.at("format")),
                                string_at(json, "built_by")),
                    hint);
    }
    Json features = json.value("requires", Json::object());
    if (features.erase("delta"); !features.empty()) {
        const auto first = features.begin();
        throw Error(Exit::failure,
                    fmt::format("it uses '{}', which needs envpack {} or later", first.key(),
                                first->get<std::string>()),
                    hint);
    }
}

} // namespace

std::string table_member(std::string_view layer_id) {
    return fmt::format("layers/{}.json", layer_id);
}

std::string data_member(std::string_view layer_id) {
    return fmt::format("layers/{}.tar", layer_id);
}

std::string Placement::place(std::string_view path) const {
    if (const auto moved = moves.find(path); moved != moves.end()) {
        return moved->second;
    }
    for (const auto& [from, to] : folders) {
        if (path::within(path, from)) {
            return path::join(to, trim(path.substr(from.size()), "/"));
        }
    }
    return std::string(path);
}

std::string_view kind_name(PackageKind kind) {
    return kind_names.at(static_cast<size_t>(kind));
}

std::string Package::label() const {
    return version.empty() ? name : fmt::format("{} {}", name, version);
}

bool Python::is_source(std::string_view path) const {
    return path.ends_with(".py") && path::within(path, path::parent(site_packages));
}

std::string Python::bytecode_path(std::string_view source) const {
    return path::join(path::parent(source), fmt::format("__pycache__/{}.cpython-{}.pyc", path::stem(source),
                                                        replace_all(major_minor(version), ".", "")));
}

std::string source_of_bytecode(std::string_view path) {
    if (!path.ends_with(".pyc") || path::name(path::parent(path)) != "__pycache__") {
        return {};
    }
    return path::join(path::parent(path::parent(path)),
                      std::string(before(path::name(path), ".cpython-")) + ".py");
}

bool is_environment_name(std::string_view name) {
    return !name.empty() && name.size() <= 100 && name[0] != '.' && name[0] != '-' &&
           std::all_of(name.begin(), name.end(), [](unsigned char letter) {
               return letter >= 0x80 || std::isalnum(letter) != 0 ||
                      contains("._-+", std::string(1, static_cast<char>(letter)));
           });
}

std::string as_environment_name(std::string_view text) {
    const std::string name(trim(join(words(text, " \t/\\:*?\"'<>|()[]{}$&;,=!#%@^`~"), "-"), ".-"));
    return is_environment_name(name) && is_utf8(name) ? name : "environment";
}

std::string short_id(const Digest& digest) {
    return digest.hex().substr(0, 12);
}

Strings package_changes(const Index& before, const Index& now) {
    std::map<std::string, std::array<const Package*, 2>> both;
    for (const Index* index : {&before, &now}) {
        for (const Package& package : index->packages) {
            if (package.kind != PackageKind::generated) {
                both[package.name][index == &now ? 1 : 0] = &package;
            }
        }
    }
    const auto content = [](const Package* package) {
        return package->layers.empty() ? "" : package->layers[0].id;
    };
    Strings changes;
    for (const auto& [name, pair] : both) {
        const auto [old, young] = pair;
        if (old == nullptr || young == nullptr) {
            changes.push_back(old == nullptr ? "+ " + young->label() : "- " + old->label());
        } else if (old->version != young->version) {
            changes.push_back(fmt::format("~ {} -> {}", old->label(), young->version));
        } else if (content(old) != content(young)) {
            changes.push_back(fmt::format("~ {}, with other files", old->label()));
        }
    }
    return changes;
}

void to_json(Json& json, const Target& target) {
    json = {{"platform", target.subdir}, {"glibc", target.glibc},
            {"driver", target.driver},   {"driver_cuda", target.driver_cuda},
            {"gpus", target.gpus},       {"cpu_features", target.cpu_features}};
}

std::string encode_index(const Index& index) {
    Json json{{"format", bundle_format},
              {"requires", Json::object()},
              {"name", index.name},
              {"built_by", index.built_by},
              {"target", index.target},
              {"env", index.variables},
              {"check", {{"imports", index.checks.imports}, {"commands", index.checks.commands}}},
              {"imported", index.imported},
              {"installer", index.installer},
              {"packages", Json::array()}};
    if (index.python) {
        json["python"] = {{"version", index.python->version},
                          {"executable", index.python->executable},
                          {"site_packages", index.python->site_packages},
                          {"has_bytecode", index.python->has_bytecode},
                          {"base", index.python->base}};
    }
    if (const auto& delta = index.delta) {
        json["requires"]["delta"] = "0.1.0";
        json["delta"] = {{"base", delta->base},
                         {"base_index", delta->base_index},
                         {"target_id", delta->target_id},
                         {"changes", delta->changes}};
    }
    for (const Package& package : index.packages) {
        json["packages"].push_back(encode_package(package));
    }
    for (const Member& member : index.members) {
        json["members"].push_back({{"name", member.name},
                                   {"offset", member.offset},
                                   {"size", member.size},
                                   {"encoding", "zstd"},
                                   {"frames", member.frames}});
    }
    return dump_json(json) + "\n";
}

Index decode_index(std::string_view text) {
    return read_json(text, "its index", Exit::damaged, [](const Json& json) {
        refuse_newer(json);
        Index index;
        index.name = json.at("name");
        expect(is_environment_name(index.name), "has a bad name");
        index.built_by = string_at(json, "built_by");
        const Json& target = json.at("target");
        index.target = {target.at("platform"),       target.at("glibc"),
                        string_at(target, "driver"), string_at(target, "driver_cuda"),
                        strings_at(target, "gpus"),  strings_at(target, "cpu_features")};
        if (const Json& python = member_of(json, "python"); !python.is_null()) {
            index.python = {python.at("version"), python.at("executable"), python.at("site_packages"),
                            python.at("has_bytecode"), string_at(python, "base")};
            expect(path::is_safe(index.python->executable), "has a Python outside the prefix");
        }
        for (const Json& package : json.at("packages")) {
            index.packages.push_back(decode_package(package));
        }
        index.variables = json.value("env", Variables());
        const Json& check = member_of(json, "check");
        index.checks = {strings_at(check, "imports"), strings_at(check, "commands")};
        index.imported = strings_at(json, "imported");
        index.installer = string_at(json, "installer");
        if (const Json& delta = member_of(json, "delta"); !delta.is_null()) {
            index.delta = {delta.at("base"), delta.at("base_index"), delta.at("target_id"),
                           strings_at(delta, "changes")};
        }
        index.members = decode_members(json.at("members"));
        return index;
    });
}

} // namespace envpack
