#include "export/sbom.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "package/metadata.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The SPDX identifiers that Python environments commonly have. Validators refuse one that is not on SPDX's
/// list, so any other text is given as a name.
bool is_spdx_term(const std::string& word) {
    static const Strings known = words(
        "0BSD Apache-2.0 BSD-2-Clause BSD-3-Clause BSD-4-Clause BSL-1.0 bzip2-1.0.6 CC-BY-4.0 CC0-1.0 curl "
        "FTL "
        "GPL-2.0-only GPL-2.0-or-later GPL-3.0-only GPL-3.0-or-later HPND IJG ISC LGPL-2.0-only "
        "LGPL-2.0-or-later LGPL-2.1-only LGPL-2.1-or-later LGPL-3.0-only LGPL-3.0-or-later MIT MIT-0 MIT-CMU "
        "MPL-2.0 NCSA OpenSSL PSF-2.0 Python-2.0 TCL Unlicense X11 Zlib blessing");
    return has(known, word) || (word.starts_with("LicenseRef-") && percent_encode(word, "-.") == word);
}

bool is_spdx_expression(const std::string& text) {
    int depth = 0;
    std::string operation = "AND"; // that waits for its right side; empty after a term
    for (const auto& word : words(replace_all(replace_all(text, "(", " ( "), ")", " ) "))) {
        if (operation.empty() && has({"AND", "OR", "WITH"}, word)) {
            operation = word;
        } else if (operation.empty() ? word == ")" && depth > 0 : word == "(" && operation != "WITH") {
            depth += word == "(" ? 1 : -1;
        } else if (operation == "WITH" ? has({"GCC-exception-3.1", "LLVM-exception"}, word)
                                       : !operation.empty() && is_spdx_term(word)) {
            operation.clear();
        } else {
            return false;
        }
    }
    return depth == 0 && operation.empty();
}

Json license_of(const std::string& text) {
    if (!is_spdx_expression(text)) {
        return {{"license", {{"name", text}}}};
    }
    return is_spdx_term(text) && !text.starts_with("LicenseRef-") ? Json{{"license", {{"id", text}}}}
                                                                  : Json{{"expression", text}};
}

std::string package_url(const Package& package) {
    const auto encoded = [](std::string_view text) { return percent_encode(text, "-._~:"); };
    std::string type = "generic";
    std::string name = package.name;
    std::map<std::string, std::string> qualifiers;
    if (package.kind == PackageKind::conda) {
        const Json record = Json::parse(package.conda_record);
        const std::string channel = string_at(record, "channel");
        const std::string subdir = string_at(record, "subdir");
        type = "conda";
        qualifiers = {{"build", package.build},
                      {"channel", std::string(path::name(path::name(channel) == subdir ? path::parent(channel)
                                                                                       : channel))},
                      {"subdir", subdir},
                      {"type", package.file.ends_with(".tar.bz2") ? "tar.bz2" : "conda"}};
    } else if (package.kind == PackageKind::wheel) {
        type = "pypi";
        name = normal_name(name);
        qualifiers = {{"file_name", package.file}};
    } else if (!package.file.empty()) {
        qualifiers = {{"checksum", "sha256:" + package.sha256}};
    }
    std::string url = fmt::format("pkg:{}/{}{}{}", type, encoded(name), package.version.empty() ? "" : "@",
                                  encoded(package.version));
    for (const auto& [key, value] : qualifiers) {
        url +=
            value.empty() ? "" : fmt::format("{}{}={}", contains(url, "?") ? '&' : '?', key, encoded(value));
    }
    return url;
}

Json hashes(const std::string& sha256) {
    return Json::array({{{"alg", "SHA-256"}, {"content", sha256}}});
}

Json component_of(const Package& package, const std::string& url, const std::string& reference) {
    Json component{{"type", package.kind == PackageKind::files ? "data" : "library"},
                   {"bom-ref", reference},
                   {"name", package.name},
                   {"purl", url}};
    if (!package.version.empty()) {
        component["version"] = package.version;
    }
    if (!package.file.empty() && Digest::from_hex(package.sha256)) {
        component["hashes"] = hashes(package.sha256);
    }
    if (!package.license.empty()) {
        component["licenses"] = Json::array({license_of(package.license)});
    }
    return component;
}

/// A name-based UUID, from the start of the bundle's id.
std::string serial_number(const Digest& id) {
    const std::string hex = id.hex();
    return fmt::format("urn:uuid:{}-{}-5{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(13, 3),
                       hex.substr(17, 3), hex.substr(20, 12));
}

/// Only conda's records say what a package needs. To CycloneDX, one that is left out has unknown needs.
Json dependency_graph(const std::vector<std::pair<const Package*, std::string>>& listed) {
    std::map<std::string, std::string> conda;
    Strings requested;
    for (const auto& [package, reference] : listed) {
        append(requested, package->requested ? Strings{reference} : Strings());
        if (package->kind == PackageKind::conda) {
            conda[package->name] = reference;
        }
    }
    Json graph = Json::array({{{"ref", "bundle"}, {"dependsOn", requested}}});
    for (const auto& [package, reference] : listed) {
        if (package->kind == PackageKind::conda) {
            Strings needs;
            for (const auto& spec : strings_at(Json::parse(package->conda_record), "depends")) {
                if (const auto found = conda.find(spec.substr(0, spec.find_first_of(" <>=!~[")));
                    found != conda.end()) {
                    add_unique(needs, found->second);
                }
            }
            graph.push_back({{"ref", reference}, {"dependsOn", needs}});
        }
    }
    return graph;
}

} // namespace

std::string cyclonedx_sbom(const Index& index, const Digest& bundle_id) {
    std::vector<std::pair<const Package*, std::string>> listed;
    std::map<std::string, int> seen;
    Json components = Json::array();
    for (const Package& package : index.packages) {
        if (package.kind != PackageKind::generated) {
            const std::string url = package_url(package);
            const int count = ++seen[url];
            listed.emplace_back(&package, count == 1 ? url : fmt::format("{} ({})", url, count));
            components.push_back(component_of(package, url, listed.back().second));
        }
    }
    if (Digest::from_hex(index.installer)) {
        components.push_back({{"type", "application"},
                              {"name", offline_member},
                              {"version", after(index.built_by, " ")},
                              {"hashes", hashes(index.installer)},
                              {"licenses", Json::array({license_of("Apache-2.0")})}});
    }
    const Json tool{{"type", "application"}, {"name", "envpack"}, {"version", ENVPACK_VERSION}};
    const Json subject{
        {"type", "application"}, {"bom-ref", "bundle"}, {"name", index.name}, {"version", bundle_id}};
    return dump_json(
               {{"bomFormat", "CycloneDX"},
                {"specVersion", "1.6"},
                {"serialNumber", serial_number(bundle_id)},
                {"version", 1},
                {"metadata", {{"tools", {{"components", Json::array({tool})}}}, {"component", subject}}},
                {"components", components},
                {"dependencies", dependency_graph(listed)}},
               2) +
           "\n";
}

} // namespace envpack
