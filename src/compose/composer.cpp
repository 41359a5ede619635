#include "compose/composer.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "compose/windows_files.hpp"
#include "fetch/url.hpp"
#include "package/conda_package.hpp"
#include "package/metadata.hpp"
#include "package/wheel.hpp"
#include "patchers/entry_point.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Adds a script for each of the layer's entry points. `python` is the interpreter's path in the prefix.
void add_entry_points(GeneratedFiles& files, const Package& package, const Layer& layer,
                      std::string_view python, const Platform& platform, const LayerStore& store) {
    const Layout& layout = platform.layout;
    const std::string interpreter = path::join(default_placeholder(), python);
    const Scan scan{.kind = Scan::Kind::text, .placeholder = default_placeholder()};
    for (const auto& line : layer.facts.entry_points) {
        try {
            const EntryPoint entry = parse_entry_point(line);
            const std::string program = layout.program(entry.command).append(layout.program_suffix());
            if (platform.is_windows()) {
                const bool is_graphical = has(layer.facts.graphical_entry_points, line);
                const Interface kind = is_graphical ? Interface::graphical : Interface::console;
                files.add(program, windows_launcher(entry, kind, platform, store.scratch_folder()),
                          Executable::yes);
            } else {
                files.add(program, entry_point_script(entry, interpreter), Executable::yes, scan);
            }
        } catch (const Error& error) {
            throw error.during("use " + package.label());
        }
    }
}

/// A local channel is given by its name alone, so that the record has no path of the build machine.
std::string channel_url_of(const CondaPin& pin) {
    if (!url::is_remote(pin.url)) {
        return "file:///" + pin.channel;
    }
    const std::string_view subdir_url = path::parent(pin.url);
    return std::string(path::parent(subdir_url));
}

/// The package's record for conda, less its files. `record` starts as the package's info/index.json.
std::string conda_record_of(const CondaPin& pin, Json record) {
    const std::string channel = channel_url_of(pin);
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

/// A pin for a conda package that came as an archive, and so from no channel.
CondaPin conda_pin_of(const Artifact& archive, const Layer& layer, const Target& target) {
    const Json index = parse_checked_json(layer.facts.conda_index);
    CondaPin pin;
    pin.name = string_at(index, "name");
    pin.version = string_at(index, "version");
    pin.file = archive.file;
    pin.sha256 = archive.sha256;
    pin.size = archive.size;
    pin.build = string_at(index, "build");
    pin.channel = "local";
    pin.subdir = index.value("subdir", target.subdir);
    pin.depends = strings_at(index, "depends");
    return pin;
}

bool has_conda_package(const Index& index, std::string_view name) {
    return std::any_of(index.packages.begin(), index.packages.end(), [&](const Package& package) {
        return package.kind == PackageKind::conda && package.name == name;
    });
}

/// Compressing an adopted layer again makes it a quarter larger, which only a bigger cut repays.
bool is_worth_cutting(const Layer& layer, uint64_t excluded_size) {
    return !layer.adopted || excluded_size >= layer.size / 4;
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
    if (!excluded.empty() && is_worth_cutting(*layer, excluded_size)) {
        m_draft.add_layer(package, m_store.subset(*layer, kept), std::move(placement));
    } else {
        placement.omit.insert(excluded.begin(), excluded.end());
        m_draft.add_layer(package, layer, std::move(placement));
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
    const std::string versioned_name = "python" + major_minor(pin.version);
    std::string executable = layout().program(versioned_name);
    if (find_entry(layer.table, executable) == nullptr) {
        executable = layout().python;
    }
    const Json index = parse_checked_json(layer.facts.conda_index);
    std::string site_packages = path::normal(string_at(index, "python_site_packages_path"));
    if (!path::is_safe(site_packages)) { // most builds state none
        site_packages = layout().site_packages(versioned_name);
    }
    m_draft.index.python =
        Python{.version = pin.version, .executable = executable, .site_packages = site_packages};
}

void Composer::add_conda(const CondaPin& pin, const LayerPtr& layer, bool requested) {
    const Json index = parse_checked_json(layer->facts.conda_index);
    Package package{.kind = PackageKind::conda,
                    .name = pin.name,
                    .version = pin.version,
                    .build = pin.build,
                    .file = pin.file,
                    .sha256 = pin.sha256.hex(),
                    .license = string_at(index, "license"),
                    .requested = requested,
                    .conda_record = conda_record_of(pin, index)};
    if (layer->facts.noarch_python) {
        const Python& python = python_for(package);
        place(package, layer, noarch_placement(python, layout()));
        GeneratedFiles scripts;
        add_entry_points(scripts, package, *layer, python.executable, m_draft.index.target.platform(),
                         m_store);
        place(package, scripts.layer(m_store));
    } else {
        place(package, layer);
    }
    if (find_entry(layer->table, layout().pre_link_script(pin.name)) != nullptr) {
        report::warn(fmt::format("{} has a pre-link script, which envpack does not run", package.label()));
    }
    m_draft.index.packages.push_back(std::move(package));
}

void Composer::add_wheel(const Artifact& pin, const LayerPtr& layer, bool requested,
                         const std::string& direct_url) {
    const Distribution& distribution = layer->facts.distributions.at(0);
    Package package{.kind = PackageKind::wheel,
                    .name = pin.name,
                    .version = distribution.version,
                    .file = pin.file,
                    .sha256 = pin.sha256.hex(),
                    .license = short_license(distribution),
                    .requested = requested};
    const Python& python = python_for(package);
    package.dist_info = path::join(python.site_packages, layer->facts.dist_info);
    place(package, layer, wheel_placement(*layer, python, layout()));

    GeneratedFiles files;
    add_entry_points(files, package, *layer, layout().python, m_draft.index.target.platform(), m_store);
    files.add(package.dist_info + "/INSTALLER", "envpack\n");
    if (requested) {
        files.add(package.dist_info + "/REQUESTED", "");
    }
    if (!direct_url.empty()) {
        files.add(package.dist_info + "/direct_url.json", direct_url);
    }
    place(package, files.layer(m_store));
    m_draft.index.packages.push_back(std::move(package));
}

void Composer::add_conda_archive(const Artifact& archive, const LayerPtr& layer) {
    const CondaPin pin = conda_pin_of(archive, *layer, m_draft.index.target);
    if (has_conda_package(m_draft.index, pin.name)) {
        throw Error(
            Exit::usage,
            fmt::format("cannot use the archive {}: conda already provides {}", archive.name, pin.name),
            "keep only one of them");
    }
    add_conda(pin, layer, /*requested=*/true);
}

void Composer::add_archive(const Artifact& pin, const LayerPtr& layer, const ArchiveLayout& archive_layout) {
    const bool is_conda = !layer->facts.conda_index.empty();
    if (is_conda && !archive_layout.is_given()) {
        add_conda_archive(pin, layer);
        return;
    }
    Package package{.kind = PackageKind::archive,
                    .name = pin.name,
                    .file = pin.file,
                    .sha256 = pin.sha256.hex(),
                    .requested = true};
    const Platform& platform = m_draft.index.target.platform();
    place(package, layer, archive_placement(*layer, pin.name, archive_layout, platform));
    m_draft.index.packages.push_back(std::move(package));
}

void Composer::add_files(const FilesSpec& spec, const BundlingRules& rules) {
    const auto is_skipped = [&](const std::string& name) {
        return !m_exclude.empty() && is_excluded(path::join(spec.into, name));
    };
    const LocalFiles::Stored stored = LocalFiles(spec.path, is_skipped, rules).store_in(m_store);

    // It is not named after its source, since with "path: ." that would be a name from the build machine.
    Package package{.kind = PackageKind::files,
                    .name = spec.into.empty() ? "files" : spec.into,
                    .sha256 = stored.digest.hex(),
                    .requested = true};
    m_draft.add_layer(package, stored.layer, {.folders = {{"", spec.into}}});
    for (const auto& [name, layer] : stored.large_files) {
        m_draft.add_layer(package, layer, file_placement(path::join(spec.into, name)));
    }
    m_draft.index.packages.push_back(std::move(package));
}

} // namespace envpack
