#include "resolve/pip_config.hpp"

#include "base/fs.hpp"
#include "fetch/url.hpp"
#include "manifest/user_text.hpp"
#include "resolve/solver.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::string variable_or(const char* name, const std::string& otherwise) {
    return variable(name).empty() ? otherwise : variable(name);
}

/// In pip's order: a later file beats an earlier one.
Strings config_files() {
    const std::string chosen = variable("PIP_CONFIG_FILE");
    if (chosen == "/dev/null") {
        return {};
    }
    Strings files;
    for (const auto& folder : words(variable_or("XDG_CONFIG_DIRS", "/etc/xdg"), ":")) {
        files.push_back(folder + "/pip/pip.conf");
    }
    files.emplace_back("/etc/pip.conf");
    if (!fs::exists(chosen)) {
        files.push_back(variable("HOME") + "/.pip/pip.conf");
        files.push_back(variable_or("XDG_CONFIG_HOME", variable("HOME") + "/.config") + "/pip/pip.conf");
    }
    if (const std::string active = variable_or("VIRTUAL_ENV", variable("CONDA_PREFIX")); !active.empty()) {
        files.push_back(active + "/pip.conf");
    }
    files.push_back(chosen);
    return files;
}

} // namespace

PipConfig::PipConfig() {
    for (const auto& file : config_files()) {
        if (fs::exists(file)) {
            read(file);
        }
    }
}

void PipConfig::read(const std::string& file) {
    std::string section;
    std::string* last = nullptr;
    size_t last_indent = 0;
    for (const auto& raw : split(read_user_text(file), '\n')) {
        const std::string_view line = trim(raw);
        const size_t indent = raw.find_first_not_of(" \t");
        if (line.empty() || line[0] == '#' || line[0] == ';') {
            continue;
        }
        if (last != nullptr && indent > last_indent) {
            last->append(" ").append(line);
        } else if (line.starts_with('[')) {
            section = lower(trim(line, "[] "));
            last = nullptr;
        } else if (const size_t sign = line.find_first_of("=:"); sign != std::string_view::npos) {
            last =
                &m_values[section + "." + replace_all(lower(trim(line.substr(0, sign), " \t-")), "_", "-")];
            *last = trim(line.substr(sign + 1));
            last_indent = indent;
        }
    }
}

std::string PipConfig::value(const std::string& key) const {
    std::string name = "PIP_" + replace_all(key, "-", "_");
    std::transform(name.begin(), name.end(), name.begin(),
                   [](unsigned char letter) { return std::toupper(letter); });
    std::string text = variable(name.c_str());
    for (const std::string section : {"install.", "global."}) {
        if (text.empty() && m_values.contains(section + key)) {
            text = m_values.at(section + key);
        }
    }
    return std::string(trim(text));
}

std::string PipConfig::index() const {
    std::string index = value("index-url");
    index = index.empty() ? variable_or("UV_DEFAULT_INDEX", variable("UV_INDEX_URL")) : index;
    if (index.empty() && find_solver("uv")) {
        const std::string help =
            join(words(run_process(solver_command("uv", {"pip", "compile", "--help"})).out), " ");
        index = before(after(after(help, "--default-index <"), "default: <"), ">");
    }
    return index.empty() ? index : url::locate(index, fs::absolute("."));
}

Strings PipConfig::locations(const std::string& key) const {
    Strings locations;
    for (const auto& word : words(value(key))) {
        if (std::string location = url::locate(word, fs::absolute("."));
            url::is_remote(location) || fs::exists(location)) {
            add_unique(locations, std::move(location));
        }
    }
    return locations;
}

bool PipConfig::no_index() const {
    return has({"1", "true", "yes", "on"}, lower(value("no-index")));
}

void PipConfig::apply_to(NetworkSettings& settings) const {
    append(settings.ca_files, fs::exists(value("cert")) ? Strings{value("cert")} : Strings());
    append(settings.insecure_hosts, words(lower(value("trusted-host"))));
    for (const char* scheme : {"http", "https"}) {
        if (!value("proxy").empty()) {
            settings.proxies.emplace(scheme, value("proxy"));
        }
    }
}

} // namespace envpack
