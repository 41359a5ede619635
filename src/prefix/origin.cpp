#include "prefix/origin.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

// How much of each kind of file is searched.
constexpr size_t script_head_size = 8 * kib;
constexpr size_t settings_head_size = 64 * kib;
constexpr size_t sysconfig_head_size = mib;
constexpr size_t pkg_config_head_size = 4 * kib;

constexpr std::string_view quotes_and_spaces = " '\"";

/// Empty unless `file` is, or leads to, a regular file.
std::string head_of(const std::string& file, size_t length) {
    if (fs::status(file, fs::Follow::yes).kind != fs::Kind::file) {
        return {};
    }
    return File::open(file).slice(0, length);
}

void add_stated(Strings& found, std::string_view prefix) {
    if (!prefix.empty()) {
        found.emplace_back(prefix);
    }
}

void add_from_shebangs(const std::string& root, Strings& found) {
    const std::string programs = path::join(root, native_layout().programs);
    for (const auto& name : fs::list_if_folder(programs)) {
        if (name.starts_with("pip") || name == "conda") {
            add_stated(found, prefix_in_shebang(path::join(programs, name)));
        }
    }
}

/// A virtualenv's activation script sets VIRTUAL_ENV.
void add_from_activation(const std::string& root, Strings& found) {
    const std::string script = head_of(path::join(root, std::string(sh_activation)), settings_head_size);
    for (const auto& line : words(script, "\n")) {
        const std::string_view value = trim(after(line, "VIRTUAL_ENV="), quotes_and_spaces);
        if (value.starts_with('/')) {
            add_stated(found, value);
        }
    }
}

/// Python keeps the settings of its build in a dictionary, with either kind of quotes.
std::string sysconfig_prefix(const std::string& file) {
    const std::string text = replace_all(head_of(file, sysconfig_head_size), "\"", "'");
    const std::string_view from_value = after(text, " 'prefix': '");
    return std::string(before(from_value, "'"));
}

void add_from_sysconfig(const std::string& root, Strings& found) {
    const std::string libraries = path::join(root, native_layout().libraries);
    for (const auto& library : fs::list_if_folder(libraries)) {
        if (!library.starts_with("python")) {
            continue;
        }
        const std::string folder = path::join(libraries, library);
        for (const auto& name : fs::list_if_folder(folder)) {
            if (name.starts_with("_sysconfigdata_") && name.ends_with(".py")) {
                add_stated(found, sysconfig_prefix(path::join(folder, name)));
            }
        }
    }
}

void add_from_pkg_config(const std::string& root, Strings& found) {
    const std::string libraries = path::join(root, native_layout().libraries);
    const std::string folder = path::join(libraries, "pkgconfig");
    for (const auto& name : fs::list_if_folder(folder)) {
        const std::string text = "\n" + head_of(path::join(folder, name), pkg_config_head_size);
        const std::string_view from_value = after(text, "\nprefix=");
        add_stated(found, before(from_value, "\n"));
    }
}

/// What the files at `root` say that their prefix is, with repetitions.
Strings stated_prefixes(const std::string& root) {
    Strings found;
    add_from_shebangs(root, found);
    add_from_activation(root, found);
    add_from_sysconfig(root, found);
    if (found.empty()) { // the environment has no Python
        add_from_pkg_config(root, found);
    }
    return found;
}

} // namespace

std::string prefix_in_shebang(const std::string& script) {
    const std::string python_suffix = "/" + native_layout().python;
    const std::string head = head_of(script, script_head_size);
    if (!head.starts_with("#!")) {
        return {};
    }
    // Where the path does not fit after "#!", a script starts as a shell script, and names it after `exec`.
    const std::string_view marker = head.starts_with("#!/bin/sh") ? "exec" : "#!";
    const std::string_view command = before(after(head, marker), "\n");
    if (!contains(command, python_suffix)) {
        return {};
    }
    return std::string(trim(before(command, python_suffix), quotes_and_spaces));
}

bool is_system_prefix(std::string_view prefix) {
    return has({"/", "/usr", "/usr/local"}, prefix);
}

Strings former_prefixes(const std::string& root) {
    const std::string base_python_home = venv_setting(root, "home");
    Strings prefixes;
    for (const auto& stated : stated_prefixes(root)) {
        const std::string prefix = path::normal(stated);
        const bool is_here = fs::exists(prefix) && fs::real_path(prefix) == fs::real_path(root);
        const bool is_an_environment = prefix.starts_with('/') && !is_system_prefix(prefix) &&
                                       prefix != path::parent(base_python_home) &&
                                       !is_conda_build_prefix(prefix);
        if (is_an_environment && !is_here) {
            add_unique(prefixes, prefix);
        }
    }
    return prefixes;
}

bool is_conda_build_prefix(std::string_view prefix) {
    return contains(prefix, "_placehold");
}

std::string venv_setting(const std::string& root, std::string_view key) {
    const std::string settings = head_of(path::join(root, venv_config_file), settings_head_size);
    for (const auto& line : words(settings, "\n")) {
        if (trim(before(line, "=")) == key) {
            return std::string(trim(after(line, "=")));
        }
    }
    return {};
}

} // namespace envpack
