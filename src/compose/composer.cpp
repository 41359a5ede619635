#include "compose/composer.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
#include "package/conda_package.hpp"
#include "package/local_files.hpp"
#include "package/wheel.hpp"
#include "patchers/entry_point.hpp"

#include <algorithm>

namespace envpack {
namespace {

void add_entry_points(GeneratedFiles& files, const Package& package, const Layer& layer,
                      std::string_view python) {
    for (const auto& line : layer.facts.entry_points) {
        try {
            const EntryPoint entry = parse_entry_point(line);
            files.add("bin/" + entry.command,
                      entry_point_script(entry, path::join(default_placeholder(), python)), Executable::yes,
                      {Scan::Kind::text, default_placeholder()});
        } catch (const Error& error) {
            throw error.during("use " + package.label());
        }
    }
}

std::string record_of(const CondaPin& pin, const Layer& layer) {
    Json record = Json::parse(layer.facts.conda_index);
    const std::string channel =
        url::is_remote(pin.url) ? std::string(path::parent(path::parent(pin.url))) : "file:///" + pin.channel;
    record.update({{"name", pin.name},
                   {"version", pin.version},
                   {"build", pin.build},
                   {"depends", pin.depends},
                   {"constrains", pin.constrains},
                   {"subdir", pin.subdir},
                   {"fn", pin.file},
                   {"sha256", pin.sha256.hex()},
                   {"size", pin.size},
                   {"channel", channel},
                   {"url", fmt::format("{}/{}/{}", channel, pin.subdir, pin.file)}});
    record.emplace("build_number", 0);
    return dump_json(record);
}

} // namespace

bool Composer::is_excluded(std::string_view path) const {
    return std::any_of(m_exclude.begin(), m_exclude.end(),
                       [&](const auto& pattern) { return path::matches(pattern, path); });
}

void Composer::place(Package& package, const LayerPtr& layer, Placement placement) {
    std::vector<const FileEntry*> kept;
    Strings excluded;
    uint64_t excluded_size = 0;
    for (const FileEntry& entry : layer->table) {
        if (!m_exclude.empty() && is_excluded(placement.place(entry.path))) {
            excluded.push_back(entry.path);
            excluded_size += entry.size;
        } else {
            kept.push_back(&entry);
        }
    }
    // Compressing an adopted layer again makes it a quarter larger, which only a bigger cut repays.
    if (excluded.empty() || (layer->adopted && excluded_size < layer->size / 4)) {
        placement.omit.insert(excluded.begin(), excluded.end());
        m_draft.add_layer(package, layer, std::move(placement));
    } else {
        m_draft.add_layer(package, m_store.subset(*layer, kept), std::move(placement));
    }
}

const Python& Composer::python_for(const Package& package) const {
    if (!m_draft.index.python) {
        throw Error(Exit::usage,
                    fmt::format("cannot place {}: the environment has no Python", package.label()),
                    "add `python:` to the manifest");
    }
    return *m_draft.index.python;
}

void Composer::set_python(const CondaPin& pin, const Layer& layer) {
    const std::string name = "python" + major_minor(pin.version);
    const std::string stated =
        path::normal(string_at(Json::parse(layer.facts.conda_index), "python_site_packages_path"));
    m_draft.index.python = {pin.version,
                            find_entry(layer.table, "bin/" + name) != nullptr ? "bin/" + name : "bin/python",
                            path::is_safe(stated) ? stated : fmt::format("lib/{}/site-packages", name)};
}

void Composer::add_conda(const CondaPin& pin, const LayerPtr& layer, bool requested) {
    Package package{PackageKind::conda,
                    pin.name,
                    pin.version,
                    pin.build,
                    pin.file,
                    pin.sha256.hex(),
                    string_at(Json::parse(layer->facts.conda_index), "license"),
                    requested,
                    record_of(pin, *layer)};
    if (layer->facts.noarch_python) {
        const Python& python = python_for(package);
        place(package, layer, noarch_placement(python, m_draft.index.target.layout()));
        GeneratedFiles scripts;
        add_entry_points(scripts, package, *layer, python.executable);
        place(package, scripts.layer(m_store), {});
    } else {
        place(package, layer, {});
    }
    if (find_entry(layer->table, fmt::format("bin/.{}-pre-link.sh", pin.name)) != nullptr) {
        report::warn(fmt::format("{} has a pre-link script, which envpack does not run", package.label()));
    }
    m_draft.index.packages.push_back(std::move(package));
}

void Composer::add_wheel(const Artifact& pin, const LayerPtr& layer, bool requested) {
    const Distribution& distribution = layer->facts.distributions.at(0);
    Package package{PackageKind::wheel,
                    pin.name,
                    distribution.version,
                    "",
                    pin.file,
                    pin.sha256.hex(),
                    distribution.license.substr(0, 200),
                    requested};
    const Python& python = python_for(package);
    package.dist_info = path::join(python.site_packages, layer->facts.dist_info);
    place(package, layer, wheel_placement(*layer, python, m_draft.index.target.layout()));
    GeneratedFiles files;
    add_entry_points(files, package, *layer, "bin/python");
    files.add(package.dist_info + "/INSTALLER", "envpack\n");
    if (requested) {
        files.add(package.dist_info + "/REQUESTED", "");
    }
    place(package, files.layer(m_store), {});
    m_draft.index.packages.push_back(std::move(package));
}

void Composer::add_archive(const Artifact& pin, const LayerPtr& layer, const ArchiveLayout& layout) {
    auto& packages = m_draft.index.packages;
    if (!layer->facts.conda_index.empty() && !layout.is_given()) {
        const Json index = Json::parse(layer->facts.conda_index);
        CondaPin lone{pin, string_at(index, "build"), "local",
                      index.value("subdir", m_draft.index.target.subdir), strings_at(index, "depends")};
        lone.name = string_at(index, "name");
        lone.version = string_at(index, "version");
        lone.url.clear();
        if (std::any_of(packages.begin(), packages.end(), [&](const Package& one) {
                return one.kind == PackageKind::conda && one.name == lone.name;
            })) {
            throw Error(
                Exit::usage,
                fmt::format("cannot use the archive {}: conda already provides {}", pin.name, lone.name),
                "keep only one of them");
        }
        add_conda(lone, layer, true);
        return;
    }
    Package package{PackageKind::archive, pin.name, "", "", pin.file, pin.sha256.hex(), "", true};
    place(package, layer, archive_placement(*layer, pin.name, layout, m_draft.index.target.platform()));
    packages.push_back(std::move(package));
}

void Composer::add_files(const FilesSpec& request) {
    const LocalFiles files(
        request.path, [&](const std::string& name) { return is_excluded(path::join(request.into, name)); });
    const std::string digest = files.digest().hex();
    // The last name of a folder could be the build machine's own, as with "path: .".
    Package package{
        PackageKind::files, request.into.empty() ? "files" : request.into, "", "", "", digest, "", true};
    m_draft.add_layer(package,
                      m_store.get("files " + digest, [&](LayerWriter& writer) { files.write_to(writer); }),
                      {{{"", request.into}}});
    m_draft.index.packages.push_back(std::move(package));
}

} // namespace envpack
