#include "manifest/foreign/project_source.hpp"

#include "base/fs.hpp"
#include "base/inputs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"
#include "manifest/channel.hpp"
#include "manifest/environment_yaml.hpp"
#include "manifest/foreign/conda_list.hpp"
#include "manifest/foreign/conda_locks.hpp"
#include "manifest/foreign/poetry_constraint.hpp"
#include "manifest/foreign/poetry_lock.hpp"
#include "manifest/foreign/pylock.hpp"
#include "manifest/foreign/pyproject.hpp"
#include "manifest/foreign/unlocked_project.hpp"
#include "manifest/foreign/uv_workspace.hpp"
#include "manifest/manifest_yaml.hpp"
#include "manifest/requirements_file.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool has_line_starting(const std::string& text, std::string_view start) {
    return text.starts_with(start) || contains(text, "\n" + std::string(start));
}

/// By its content, since people rename these files. Only a project is known by its name.
std::optional<ProjectFormat> format_of(const std::string& file, const std::string& text) {
    const std::string name = lower(path::name(file));
    if (name == pyproject_name || name == "pixi.toml") {
        return ProjectFormat::pyproject;
    }
    if (name == "poetry.lock" || has_line_starting(text, "content-hash = ")) {
        return ProjectFormat::poetry_lock;
    }
    if ((name.starts_with("pylock.") && name.ends_with(".toml")) || has_line_starting(text, "lock-version")) {
        return ProjectFormat::pylock;
    }
    if (name == "uv.lock" ||
        (has_line_starting(text, "version = ") && has_line_starting(text, "source = {"))) {
        return ProjectFormat::uv_lock;
    }
    if (name == "pixi.lock" ||
        (has_line_starting(text, "version:") && has_line_starting(text, "environments:"))) {
        return ProjectFormat::pixi_lock;
    }
    if (has_line_starting(text, "metadata:") && has_line_starting(text, "package:")) {
        return ProjectFormat::conda_lock;
    }
    if (is_explicit_list(text)) {
        return ProjectFormat::explicit_list;
    }
    if (is_conda_list(text)) {
        return ProjectFormat::conda_list;
    }
    return std::nullopt;
}

void refuse_unread_lock(const std::string& file) {
    const std::string name = lower(path::name(file));
    if (name == "pdm.lock" || name == "pipfile.lock") {
        const std::string_view command = name == "pdm.lock" ? "pdm export -f pylock -o pylock.toml"
                                                            : "pipenv requirements --hash > requirements.txt";
        throw Error(Exit::usage, fmt::format("cannot use {}: envpack does not read this tool's locks", file),
                    fmt::format("run `{}`, and give that file", command));
    }
}

/// The lock beside a pyproject.toml or a pixi.toml. Empty if it has none.
std::string lock_of_project(const std::string& file) {
    const std::string folder(path::parent(file));
    if (lower(path::name(file)) == "pixi.toml") {
        if (!fs::exists(path::join(folder, "pixi.lock"))) {
            throw Error(Exit::usage, fmt::format("cannot use {}: it has no pixi.lock", file),
                        "run `pixi lock`");
        }
        return path::join(folder, "pixi.lock");
    }
    const std::string workspace = workspace_around(folder);
    if (!workspace.empty() && fs::exists(path::join(workspace, "uv.lock"))) {
        return path::join(workspace, "uv.lock");
    }
    Strings locks{"uv.lock", "poetry.lock", "pixi.lock", "pylock.toml", "pdm.lock"};
    std::erase_if(locks, [&](const std::string& name) { return !fs::exists(path::join(folder, name)); });
    if (locks.size() > 1) { // beside a tool's own lock, that one was exported from it
        std::erase(locks, has(locks, "pdm.lock") ? "pdm.lock" : "pylock.toml");
    }
    if (locks.size() > 1) {
        throw Error(Exit::usage,
                    fmt::format("cannot use {}: both {} are beside it", file, join(locks, " and ")),
                    "give the lock that you mean in its place");
    }
    return locks.empty() ? "" : path::join(folder, locks.front());
}

/// The user's own mirrors of each channel come before the address that the lock has.
void add_locked_channels(const ForeignLock& lock, Manifest& manifest) {
    for (const LockedCondaPackage& package : lock.conda) {
        if (package.channel.empty()) {
            continue;
        }
        auto channel = std::ranges::find(manifest.channels, package.channel, &MirrorList::name);
        if (channel == manifest.channels.end()) {
            channel = manifest.channels.insert(channel, {.name = package.channel});
        }
        add_unique(channel->mirrors, std::string(users_own_mirrors));
        add_unique(channel->mirrors, package.channel_location);
    }
}

ForeignLock read_lock_of(const ProjectSource& source, const std::string& text, const Yaml& pyproject,
                         Manifest& manifest) {
    const Platform& platform = manifest.target.platform();
    switch (source.format) {
    case ProjectFormat::pylock:
        return read_pylock(Yaml::parse_toml(text, source.file), source.folder(), source, platform);
    case ProjectFormat::poetry_lock: {
        const Yaml root = Yaml::parse_toml(text, source.file);
        for (const MirrorList& index : poetry_indexes(root, source.folder())) {
            manifest.pip.extra_indexes.push_back(index);
        }
        return read_poetry_lock(root, pyproject, source, platform);
    }
    case ProjectFormat::pixi_lock:
        return read_pixi_lock(Yaml::parse(text, source.file), source, platform);
    case ProjectFormat::conda_lock:
        return read_conda_lock(Yaml::parse(text, source.file), source, platform);
    default:
        return read_explicit_list(text, source, platform);
    }
}

/// What the project beside a lock asks for. A pylock.toml need not be that project's.
void note_requests(const Yaml& pyproject, ProjectSource& source) {
    if (source.format == ProjectFormat::pylock || pyproject.keys().empty()) {
        return;
    }
    source.declared = pyproject_requirements(pyproject, source);
    for (const Requirement& requirement : poetry_requirements(pyproject, source)) {
        source.declared.push_back(requirement);
    }
    source.requested = Strings();
    for (Requirement& requirement : source.declared) {
        source.requested->push_back(requirement.name);
        if (!pyproject["tool"]["uv"]["override-dependencies"].is_absent()) {
            requirement.specifier.clear();
        }
    }
    const Yaml sources = pyproject["tool"]["uv"]["sources"];
    std::erase_if(source.declared, [&](const Requirement& one) { // a local project may be virtual
        return !sources[one.name].is_absent();
    });
    source.other_groups = pyproject_groups(pyproject);
    std::erase_if(source.other_groups, [&](const std::string& group) { return has(source.groups, group); });
}

/// Without it, the version is left to the solve.
void add_python_of_project(const ProjectSource& source, const Yaml& pyproject, Manifest& manifest) {
    if (std::ranges::any_of(manifest.conda_packages,
                            [](const auto& spec) { return spec.name == "python"; })) {
        return;
    }
    const std::string file = path::join(source.folder(), ".python-version");
    const Strings lines = words(fs::exists(file) ? read_user_text(file) : "", "\n");
    for (const auto& line : lines) {
        const std::string_view version = trim(line);
        if (version.starts_with("3.") && version.find_first_not_of("0123456789.") == std::string::npos) {
            manifest.conda_packages.push_back(python_spec(major_minor(version), origin_of(file, 1)));
            return;
        }
    }
    MatchSpec implied{.name = "python"};
    if (!source.has_lock()) {
        const Yaml range = pyproject["project"]["requires-python"];
        const std::string of_poetry = pyproject["tool"]["poetry"]["dependencies"]["python"].text();
        implied.rest = join(range.is_absent() ? poetry_specifiers(of_poetry) : words(range.text(), "|"), "|");
        implied.rest = join(words(implied.rest), "");
    }
    manifest.conda_packages.push_back(implied);
}

/// A manifest may take an environment.yml or a requirements file under `from` too.
void add_plain_file(const ProjectSource& source, const std::string& text, Manifest& manifest) {
    source.check_selection({}, {});
    const std::string name = lower(source.file);
    if (source.format == ProjectFormat::conda_list) {
        read_conda_list(text, source.file, manifest);
    } else if (name.ends_with(".yml") || name.ends_with(".yaml")) {
        read_environment_yaml(text, source.file, manifest);
    } else {
        read_requirements_file(source.file, manifest);
    }
}

/// Returns the text of the file that `source` names in the end.
std::string settle_format(ProjectSource& source) {
    refuse_unread_lock(source.file);
    std::string text = read_user_text(source.file, largest_foreign_lock);
    source.format = format_of(source.file, text).value_or(ProjectFormat::requirements);
    const std::string lock = source.format == ProjectFormat::pyproject ? lock_of_project(source.file) : "";
    if (lock.empty()) {
        return text;
    }
    if (path::parent(lock) != source.folder()) {
        source.is_one_member = true;
    }
    source.file = lock;
    return settle_format(source);
}

} // namespace

bool is_project_or_lock(const std::string& file, const std::string& text) {
    refuse_unread_lock(file);
    return format_of(file, text).has_value();
}

void read_project_source(Manifest& manifest) {
    ProjectSource& source = *manifest.from;
    const std::string project_folder = source.folder();
    const std::string text = settle_format(source);
    inputs::note(source.file, "the file that the packages come from");
    if (!source.environment.empty() && source.format != ProjectFormat::pixi_lock) {
        throw Error(Exit::usage, fmt::format("cannot use {}: only a pixi.lock has environments", source.file),
                    "choose with --group or --extra");
    }
    if (source.format == ProjectFormat::requirements || source.format == ProjectFormat::conda_list) {
        add_plain_file(source, text, manifest);
        return;
    }

    const bool has_own_python = source.format >= ProjectFormat::pixi_lock;
    const Yaml pyproject =
        has_own_python ? Yaml::parse_toml("", source.file) : read_pyproject(project_folder);
    source.project_name = pyproject["project"]["name"].text();
    if (source.project_name.empty()) {
        source.project_name = pyproject["tool"]["poetry"]["name"].text();
    }
    if (source.format == ProjectFormat::pyproject || source.format == ProjectFormat::uv_lock) {
        for (const auto& group : default_groups_of_uv(pyproject)) {
            add_unique(source.groups, group);
        }
    }
    if (source.format == ProjectFormat::pyproject) {
        add_unlocked_project(pyproject, source, manifest);
        add_python_of_project(source, pyproject, manifest);
        return;
    }

    source.digest = sha256(text);
    if (source.format == ProjectFormat::poetry_lock && !pyproject.keys().empty()) { // it has a say too
        source.digest = sha256(text + read_user_text(path::join(source.folder(), pyproject_name)));
    }
    if (source.format != ProjectFormat::uv_lock) {
        source.lock = read_lock_of(source, text, pyproject, manifest);
        add_locked_channels(*source.lock, manifest);
    }
    if (!has_own_python) {
        add_pyproject_indexes(read_pyproject(source.folder()), source, manifest);
        add_python_of_project(source, pyproject, manifest);
        note_requests(pyproject, source);
    }
}

} // namespace envpack
