#include "export/sbom.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "export/spdx.hpp"
#include "package/metadata.hpp"

namespace envpack {
namespace {

/// A package as the document lists it.
struct Component {
    const Package* package;
    std::string purl;
    std::string reference; ///< its "bom-ref", which no other component has
};

/// The parts of a package URL, less the version.
struct PurlParts {
    std::string type;
    std::string name;
    std::map<std::string, std::string> qualifiers = {}; ///< empty ones are left out
};

/// Text that SPDX would not accept is given as a license's name.
Json license_of(const std::string& text) {
    if (spdx::is_license_id(text)) {
        return {{"license", {{"id", text}}}};
    }
    if (spdx::is_expression(text)) {
        return {{"expression", text}};
    }
    return {{"license", {{"name", text}}}};
}

/// A record's channel is a name or a URL, which may end with the subdir.
std::string_view name_of_channel(std::string_view channel, std::string_view subdir) {
    if (path::name(channel) == subdir) {
        channel = path::parent(channel);
    }
    return path::name(channel);
}

PurlParts purl_parts_of(const Package& package) {
    if (package.kind == PackageKind::conda) {
        const Json record = parse_checked_json(package.conda_record);
        const std::string channel = string_at(record, "channel");
        const std::string subdir = string_at(record, "subdir");
        return {.type = "conda",
                .name = package.name,
                .qualifiers = {{"build", package.build},
                               {"channel", std::string(name_of_channel(channel, subdir))},
                               {"subdir", subdir},
                               {"type", package.file.ends_with(".tar.bz2") ? "tar.bz2" : "conda"}}};
    }
    if (package.kind == PackageKind::wheel) {
        return {
            .type = "pypi", .name = normal_name(package.name), .qualifiers = {{"file_name", package.file}}};
    }
    if (package.kind == PackageKind::model) {
        return {.type = "huggingface", .name = package.name};
    }
    PurlParts parts{.type = "generic", .name = package.name};
    if (!package.file.empty()) {
        parts.qualifiers["checksum"] = "sha256:" + package.sha256;
    }
    return parts;
}

std::string purl_encode(std::string_view text) {
    return percent_encode(text, "-._~:");
}

/// "pkg:TYPE/NAME@VERSION?KEY=VALUE&KEY=VALUE"
std::string purl_of(const Package& package) {
    const PurlParts parts = purl_parts_of(package);
    // A model's organisation is the namespace, which a slash sets apart.
    const std::string name = package.kind == PackageKind::model ? parts.name : purl_encode(parts.name);
    std::string purl = fmt::format("pkg:{}/{}", parts.type, name);
    if (!package.version.empty()) {
        purl += "@" + purl_encode(package.version);
    }
    Strings qualifiers;
    for (const auto& [key, value] : parts.qualifiers) {
        if (!value.empty()) {
            qualifiers.push_back(key + "=" + purl_encode(value));
        }
    }
    if (!qualifiers.empty()) {
        purl += "?" + join(qualifiers, "&");
    }
    return purl;
}

/// All the packages but envpack's own. A reference is the package URL, with a number if that is repeated.
std::vector<Component> components_of(const Index& index) {
    std::vector<Component> components;
    std::map<std::string, int> uses_of_purl;
    for (const Package& package : index.packages) {
        if (package.kind == PackageKind::generated) {
            continue;
        }
        const std::string purl = purl_of(package);
        int& uses = uses_of_purl[purl];
        ++uses;
        const std::string reference = uses == 1 ? purl : fmt::format("{} ({})", purl, uses);
        components.push_back({.package = &package, .purl = purl, .reference = reference});
    }
    return components;
}

Json hash_list(const std::string& sha256) {
    return Json::array({{{"alg", "SHA-256"}, {"content", sha256}}});
}

const char* component_type(PackageKind kind) {
    if (kind == PackageKind::model) {
        return "machine-learning-model";
    }
    return kind == PackageKind::files || kind == PackageKind::prefetch ? "data" : "library";
}

Json component_json(const Component& component) {
    const Package& package = *component.package;
    Json json{{"type", component_type(package.kind)},
              {"bom-ref", component.reference},
              {"name", package.name},
              {"purl", component.purl}};
    if (!package.version.empty()) {
        json["version"] = package.version;
    }
    if (!package.file.empty() && Digest::from_hex(package.sha256)) {
        json["hashes"] = hash_list(package.sha256);
    }
    const bool is_model = package.kind == PackageKind::model;
    if (!package.license.empty()) {
        json["licenses"] =
            Json::array({license_of(is_model ? spdx::as_spelt(package.license) : package.license)});
    }
    if (is_model) {
        json["properties"] = Json::array({{{"name", "envpack:revision"}, {"value", package.build}}});
    }
    return json;
}

Json installer_json(const Index& index) {
    const std::string_view version = after(index.built_by, " "); // that reads "envpack VERSION"
    return {{"type", "application"},
            {"name", index.installer_member()},
            {"version", version},
            {"hashes", hash_list(index.installer)},
            {"licenses", Json::array({license_of("Apache-2.0")})}};
}

Json metadata_json(const Index& index, const Digest& bundle_id) {
    const Json tool{{"type", "application"}, {"name", "envpack"}, {"version", ENVPACK_VERSION}};
    const Json bundle{
        {"type", "application"}, {"bom-ref", "bundle"}, {"name", index.name}, {"version", bundle_id}};
    return {{"tools", {{"components", Json::array({tool})}}}, {"component", bundle}};
}

/// A name-based UUID, from the start of the bundle's id. Its groups have 8, 4, 4, 4 and 12 digits; the third
/// starts with the version, 5, and the fourth with the variant, 8.
std::string serial_number(const Digest& id) {
    const std::string hex = id.hex();
    return fmt::format("urn:uuid:{}-{}-5{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(13, 3),
                       hex.substr(17, 3), hex.substr(20, 12));
}

/// The references of the packages that a conda package needs. `references` has them by name.
Strings conda_dependencies(const Package& package, const std::map<std::string, std::string>& references) {
    const Json record = parse_checked_json(package.conda_record);
    Strings dependencies;
    for (const auto& spec : strings_at(record, "depends")) {
        const std::string name = spec.substr(0, spec.find_first_of(" <>=!~["));
        const auto found = references.find(name);
        if (found != references.end()) {
            add_unique(dependencies, found->second);
        }
    }
    return dependencies;
}

/// Only conda's records say what a package needs. To CycloneDX, one that is left out has unknown needs.
Json dependency_graph(const std::vector<Component>& components) {
    std::map<std::string, std::string> conda_references;
    Strings requested;
    for (const Component& component : components) {
        if (component.package->requested) {
            requested.push_back(component.reference);
        }
        if (component.package->kind == PackageKind::conda) {
            conda_references[component.package->name] = component.reference;
        }
    }
    Json graph = Json::array({{{"ref", "bundle"}, {"dependsOn", requested}}});
    for (const Component& component : components) {
        if (component.package->kind == PackageKind::conda) {
            const Strings dependencies = conda_dependencies(*component.package, conda_references);
            graph.push_back({{"ref", component.reference}, {"dependsOn", dependencies}});
        }
    }
    return graph;
}

} // namespace

std::string cyclonedx_sbom(const Index& index, const Digest& bundle_id) {
    const std::vector<Component> components = components_of(index);
    Json listed = Json::array();
    for (const Component& component : components) {
        listed.push_back(component_json(component));
    }
    if (Digest::from_hex(index.installer)) {
        listed.push_back(installer_json(index));
    }
    const Json document{{"bomFormat", "CycloneDX"},
                        {"specVersion", "1.6"},
                        {"serialNumber", serial_number(bundle_id)},
                        {"version", 1},
                        {"metadata", metadata_json(index, bundle_id)},
                        {"components", listed},
                        {"dependencies", dependency_graph(components)}};
    return dump_json(document, /*indent=*/2) + "\n";
}

} // namespace envpack
