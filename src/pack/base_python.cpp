#include "pack/base_python.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "pack/existing_prefix.hpp"
#include "patchers/prefix_scan.hpp"
#include "platform/platform.hpp"
#include "prefix/origin.hpp"
#include "resolve/lock.hpp"

namespace envpack {
namespace {

/// The files of the conda package python, and of the packages that it needs.
Strings conda_python_files(const std::string& prefix) {
    std::vector<CondaPin> pins;
    std::map<std::string, Strings> files_by_package;
    const std::string records = path::join(prefix, conda_meta_folder);
    for (const auto& name : fs::list(records)) {
        if (!name.ends_with(".json")) {
            continue;
        }
        const std::string file = path::join(records, name);
        read_json(read_file(file), file, Exit::failure, [&](const Json& record) {
            CondaPin pin;
            pin.name = record.at("name").get<std::string>();
            pin.depends = strings_at(record, "depends");
            files_by_package[pin.name] = strings_at(record, "files");
            pins.push_back(std::move(pin));
        });
    }
    Strings paths;
    for (const CondaPin* pin : closure(pins, {"python"}, /*except=*/"pip")) {
        append(paths, files_by_package[pin->name]);
    }
    return paths;
}

/// The files of a Python that was built or unpacked into a folder of its own, as pyenv and uv do.
Strings plain_python_files(const std::string& prefix) {
    const Layout& layout = native_layout();
    const std::string headers = path::join(layout.headers, "python");
    const std::string libraries = layout.libraries + "/";
    const std::string test_suite = fmt::format("/{}/python*/test", layout.libraries);
    Strings paths = fs::list_files(prefix);
    std::erase_if(paths, [&](const std::string& path) {
        const bool is_pythons =
            path.starts_with(layout.python) || path.starts_with(headers) || path.starts_with(libraries);
        return !is_pythons || path::matches(test_suite, path);
    });
    return paths;
}

/// The paths that may be of use to a virtualenv, which may or may not see the packages of its base.
Strings base_python_paths(const std::string& prefix, bool shares_packages) {
    if (!is_conda_prefix(prefix)) {
        return plain_python_files(prefix);
    }
    if (shares_packages) {
        return fs::list_files(prefix);
    }
    return conda_python_files(prefix);
}

/// Bytecode, conda's own files, and the marker that would make pip refuse to install.
bool is_never_carried(std::string_view path) {
    return contains(path, fmt::format("/{}/", pycache_name)) || is_in_conda_storage(path) ||
           before(path, "/") == conda_meta_folder || path::name(path) == "EXTERNALLY-MANAGED";
}

PackedFiles base_python_files(const std::string& prefix, const std::string& site_packages,
                              bool shares_packages) {
    PackedFiles files;
    for (const auto& path : base_python_paths(prefix, shares_packages)) {
        const bool is_unseen_package = !shares_packages && path::within(path, site_packages);
        if (is_unseen_package || is_never_carried(path)) {
            continue;
        }
        const std::string source = path::join(prefix, path);
        const fs::Kind kind = fs::status(source).kind;
        if (kind == fs::Kind::file) {
            files[path] = {.source = source};
        } else if (kind == fs::Kind::link) {
            const std::string target = fs::read_link(source);
            files[path] = {.source = source,
                           .target = relative_target(path, target, {prefix}).value_or(target)};
        }
    }
    return files;
}

/// The virtualenv's interpreter is usually a link to its base. If it is a copy, the base is looked for in
/// `home`, under the name of the standard library's folder, such as "python3.11".
std::string base_interpreter(const std::string& root, const std::string& home, std::string_view stdlib) {
    const std::string own = path::join(root, native_layout().python);
    const std::string in_home = path::join(home, path::name(stdlib));
    const bool is_copy = fs::status(own).kind != fs::Kind::link;
    if (is_copy && fs::exists(in_home)) {
        return fs::real_path(in_home);
    }
    return fs::real_path(own);
}

/// Whether the Python in `prefix` has a folder of its own, with its standard library in it.
bool can_be_carried(const std::string& prefix, const std::string& root, std::string_view stdlib) {
    const bool is_the_systems = has({"/", "/usr", "/usr/local"}, prefix);
    if (is_the_systems || prefix == fs::real_path(root)) {
        return false;
    }
    return fs::exists(path::join(prefix, path::join(stdlib, "os.py")));
}

} // namespace

std::optional<BasePython> find_base_python(const std::string& root, const std::string& site_packages) {
    const std::string home = venv_setting(root, "home");
    if (home.empty()) {
        return std::nullopt;
    }
    const std::string_view stdlib = path::parent(site_packages);
    BasePython base{.program = base_interpreter(root, home, stdlib)};
    if (!fs::exists(base.program)) {
        throw Error(
            Exit::failure,
            fmt::format("cannot pack {}: the Python that it was made from, in {}, is gone", root, home),
            "pack it on the machine that has that Python");
    }
    const std::string_view program_folder = path::parent(base.program);
    base.prefix = path::parent(program_folder);
    if (!can_be_carried(base.prefix, root, stdlib)) {
        return base;
    }
    const bool shares_packages = lower(venv_setting(root, "include-system-site-packages")) == "true";
    base.files = base_python_files(base.prefix, site_packages, shares_packages);
    // The base may have its interpreter only under a name with a version.
    base.files.try_emplace(native_layout().python,
                           PackedFile{.target = std::string(path::name(base.program))});
    return base;
}

} // namespace envpack
