#include "resolve/pip_config.hpp"

#include "base/fs.hpp"
#include "fetch/url.hpp"
#include "manifest/user_text.hpp"

namespace envpack {
namespace {

std::string variable_or(const char* name, const std::string& otherwise) {
    const std::string value = variable(name);
    return value.empty() ? otherwise : value;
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
        const std::string home = variable("HOME");
        files.push_back(home + "/.pip/pip.conf");
        files.push_back(variable_or("XDG_CONFIG_HOME", home + "/.config") + "/pip/pip.conf");
    }
    const std::string active_prefix = variable_or("VIRTUAL_ENV", variable("CONDA_PREFIX"));
    if (!active_prefix.empty()) {
        files.push_back(active_prefix + "/pip.conf");
    }
    files.push_back(chosen);
    return files;
}

/// "--Index_URL " gives "index-url".
std::string normal_pip_key(std::string_view written) {
    const std::string key = lower(trim(written, " \t-"));
    return replace_all(key, "_", "-");
}

/// "index-url" gives "PIP_INDEX_URL".
std::string pip_variable_for(const std::string& key) {
    return "PIP_" + upper(replace_all(key, "-", "_"));
}

} // namespace

PipConfig::PipConfig() {
    for (const auto& file : config_files()) {
        if (fs::exists(file)) {
            read(file);
        }
    }
}

void PipConfig::Value::append(std::string_view more, const std::string& file, size_t line) {
    const std::string_view without_comment = before(before(more, " #"), " ;");
    if (!fault && !is_utf8(without_comment)) {
        fault.emplace(file, line);
    }
    text += more;
}

void PipConfig::read(const std::string& file) {
    std::string section;
    Value* last_value = nullptr;
    size_t last_indent = 0;
    size_t line_number = 0;
    for (const auto& raw_line : split(read_user_text(file), '\n')) {
        ++line_number;
        const std::string_view line = trim(raw_line);
        if (line.empty() || line.starts_with('#') || line.starts_with(';')) {
            continue;
        }
        const size_t indent = raw_line.find_first_not_of(" \t");
        const size_t separator = line.find_first_of("=:");
        const bool continues_value = last_value != nullptr && indent > last_indent;
        if (continues_value) {
            last_value->text += " ";
            last_value->append(line, file, line_number);
        } else if (line.starts_with('[')) {
            section = lower(trim(line, "[] "));
            last_value = nullptr;
        } else if (separator != std::string_view::npos) {
            const std::string key = section + "." + normal_pip_key(line.substr(0, separator));
            m_values[key] = Value();
            last_value = &m_values.at(key);
            last_value->append(trim(line.substr(separator + 1)), file, line_number);
            last_indent = indent;
        }
    }
}

std::string PipConfig::value(const std::string& key) const {
    std::string text = variable(pip_variable_for(key).c_str());
    for (const std::string section : {"install.", "global."}) {
        if (text.empty() && m_values.contains(section + key)) {
            const Value& found = m_values.at(section + key);
            if (found.fault) {
                throw NotUtf8(*found.fault);
            }
            text = found.text;
        }
    }
    return std::string(trim(text));
}

std::string PipConfig::index() const {
    const std::string index = value("index-url");
    if (index.empty()) {
        return {};
    }
    return url::locate(index, fs::absolute("."));
}

Strings PipConfig::locations(const std::string& key) const {
    Strings locations;
    for (const auto& word : words(value(key))) {
        const std::string location = url::locate(word, fs::absolute("."));
        if (url::is_remote(location) || fs::exists(location)) {
            add_unique(locations, location);
        }
    }
    return locations;
}

bool PipConfig::no_index() const {
    return has({"1", "true", "yes", "on"}, lower(value("no-index")));
}

void PipConfig::apply_to(NetworkSettings& settings) const {
    const std::string ca_file = value("cert");
    if (fs::exists(ca_file)) {
        settings.ca_files.push_back(ca_file);
    }
    const std::string trusted_hosts = lower(value("trusted-host"));
    append(settings.insecure_hosts, words(trusted_hosts));
    const std::string proxy = value("proxy");
    if (!proxy.empty()) {
        settings.proxies.emplace("http", proxy);
        settings.proxies.emplace("https", proxy);
    }
}

} // namespace envpack
