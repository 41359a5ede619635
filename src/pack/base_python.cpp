#include "pack/base_python.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "patchers/prefix_scan.hpp"
#include "prefix/origin.hpp"
#include "resolve/lock.hpp"

namespace envpack {
namespace {

/// Of the package python, and of what it needs.
Strings conda_python_files(const std::string& prefix) {
    std::vector<CondaPin> pins;
    std::map<std::string, Strings> files;
    for (const auto& name : fs::list(prefix + "/conda-meta")) {
        if (const std::string file = prefix + "/conda-meta/" + name; name.ends_with(".json")) {
            read_json(read_file(file), file, Exit::failure, [&](const Json& record) {
                pins.push_back({{record.at("name")}, "", "", "", strings_at(record, "depends")});
                files[pins.back().name] = strings_at(record, "files");
            });
        }
    }
    Strings paths;
    for (const CondaPin* pin : closure(pins, {"python"}, "pip")) {
        append(paths, files[pin->name]);
    }
    return paths;
}

/// Of a Python that was built or unpacked into a folder of its own, as pyenv and uv do.
Strings plain_python_files(const std::string& prefix) {
    Strings paths = fs::list_files(prefix);
    std::erase_if(paths, [](const auto& path) {
        return !(path.starts_with("bin/python") || path.starts_with("include/python") ||
                 path.starts_with("lib/")) ||
               path::matches("/lib/python*/test", path);
    });
    return paths;
}

} // namespace

std::optional<BasePython> find_base_python(const std::string& root, const std::string& site_packages) {
    const std::string home = venv_setting(root, "home");
    if (home.empty()) {
        return std::nullopt;
    }
    const std::string own = root + "/bin/python";
    const std::string named = path::join(home, path::name(path::parent(site_packages)));
    BasePython base{
        fs::real_path(fs::status(own).kind == fs::Kind::link || !fs::exists(named) ? own : named)};
    if (!fs::exists(base.program)) {
        throw Error(
            Exit::failure,
            fmt::format("cannot pack {}: the Python that it was made from, in {}, is gone", root, home),
            "pack it on the machine that has that Python");
    }
    base.prefix = path::parent(path::parent(base.program));
    if (has({"/", "/usr", "/usr/local", fs::real_path(root)}, base.prefix) ||
        !fs::exists(path::join(base.prefix, path::join(path::parent(site_packages), "os.py")))) {
        return base;
    }
    const bool shares_packages = lower(venv_setting(root, "include-system-site-packages")) == "true";
    const bool is_conda = fs::is_folder(base.prefix + "/conda-meta");
    for (const auto& path : !is_conda         ? plain_python_files(base.prefix)
                            : shares_packages ? fs::list_files(base.prefix)
                                              : conda_python_files(base.prefix)) {
        const std::string file = path::join(base.prefix, path);
        const fs::Kind kind = fs::status(file).kind;
        const bool spare = (path::within(path, site_packages) && !shares_packages) ||
                           contains(path, "/__pycache__/") ||
                           has({"pkgs", "envs", "conda-meta"}, before(path, "/")) ||
                           path::name(path) == "EXTERNALLY-MANAGED";
        if (!spare && (kind == fs::Kind::file || kind == fs::Kind::link)) {
            const std::string target = kind == fs::Kind::link ? fs::read_link(file) : "";
            base.files[path] = {file, {}, relative_target(path, target, {base.prefix}).value_or(target)};
        }
    }
    base.files.try_emplace("bin/python", PackedFile{"", {}, std::string(path::name(base.program))});
    return base;
}

} // namespace envpack
