#include "prefix/origin.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::string head_of(const std::string& file, size_t length) {
    return fs::status(file, fs::Follow::yes).kind == fs::Kind::file ? File::open(file).slice(0, length) : "";
}

Strings names_if_folder(const std::string& folder) {
    return fs::is_folder(folder) ? fs::list(folder) : Strings();
}

Strings stated_prefixes(const std::string& root) {
    Strings found;
    for (const auto& name : names_if_folder(root + "/bin")) {
        const std::string head =
            name.starts_with("pip") || name == "conda" ? head_of(root + "/bin/" + name, 8 * kib) : "";
        if (const std::string_view start = after(head, head.starts_with("#!/bin/sh") ? "exec" : "#!");
            contains(before(start, "\n"), "/bin/python")) {
            found.emplace_back(trim(before(start, "/bin/python"), " '\""));
        }
    }
    for (const auto& line : words(head_of(root + "/bin/activate", 64 * kib), "\n")) {
        if (const std::string_view value = trim(after(line, "VIRTUAL_ENV="), " '\"");
            value.starts_with('/')) {
            found.emplace_back(value);
        }
    }
    for (const auto& python : names_if_folder(root + "/lib")) {
        const std::string folder = root + "/lib/" + python;
        for (const auto& name : python.starts_with("python") ? names_if_folder(folder) : Strings()) {
            const std::string text = name.starts_with("_sysconfigdata_") && name.ends_with(".py")
                                         ? head_of(path::join(folder, name), mib)
                                         : "";
            found.emplace_back(before(after(replace_all(text, "\"", "'"), " 'prefix': '"), "'"));
        }
    }
    const bool has_python =
        std::any_of(found.begin(), found.end(), [](const auto& one) { return !one.empty(); });
    for (const auto& name : has_python ? Strings() : names_if_folder(root + "/lib/pkgconfig")) {
        found.emplace_back(
            before(after("\n" + head_of(root + "/lib/pkgconfig/" + name, 4 * kib), "\nprefix="), "\n"));
    }
    return found;
}

} // namespace

Strings former_prefixes(const std::string& root) {
    Strings prefixes;
    const std::string base = std::string(path::parent(venv_setting(root, "home")));
    for (const auto& stated : stated_prefixes(root)) {
        const std::string prefix = path::normal(stated);
        const bool is_here = fs::exists(prefix) && fs::real_path(prefix) == fs::real_path(root);
        if (prefix.starts_with('/') && !has({"/", "/usr", "/usr/local", base}, prefix) &&
            !contains(prefix, "_placehold") && !is_here) {
            add_unique(prefixes, prefix);
        }
    }
    return prefixes;
}

std::string venv_setting(const std::string& root, std::string_view key) {
    for (const auto& line : words(head_of(root + "/pyvenv.cfg", 64 * kib), "\n")) {
        if (trim(before(line, "=")) == key) {
            return std::string(trim(after(line, "=")));
        }
    }
    return {};
}

} // namespace envpack
