#include "manifest/yaml_places.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"

namespace envpack {
namespace {

std::string location_of(const Yaml& value, const Manifest& manifest) {
    const std::string text = value.required_text();
    const std::string scheme = lower(before(text, "://"));
    if (contains(text, "://") && !has({"http", "https", "file"}, scheme)) {
        throw value.error(fmt::format("cannot download from a {}:// URL", scheme),
                          "use http, https or a local path");
    }
    std::string location = url::locate(text, manifest.folder());
    const std::string with_slashes = replace_all(location, "\\", "/");
    const bool is_windows_path =
        !url::is_remote(location) && !fs::exists(location) && fs::exists(with_slashes);
    if (is_windows_path) {
        return path::normal(with_slashes);
    }
    return location;
}

} // namespace

std::string existing_path(const Yaml& value, const Manifest& manifest) {
    std::string location = location_of(value, manifest);
    if (!fs::exists(location)) {
        throw value.error(fmt::format("there is no file or folder {}", location),
                          "a relative path starts at the manifest's folder");
    }
    return location;
}

Strings locations_of(const Yaml& list, const Manifest& manifest) {
    Strings locations;
    for (const Yaml& item : list.items()) {
        if (lower(item.text()) == default_index) {
            add_unique(locations, std::string(default_index));
        } else {
            add_unique(locations, location_of(item, manifest));
        }
    }
    return locations;
}

std::optional<std::string> folder_in_prefix(const Yaml& value, const Layout& layout) {
    if (value.is_absent()) {
        return std::nullopt;
    }
    std::string folder = path::normal(replace_all(value.text(), "{prefix}", "."));
    if (layout.is_windows && contains(folder, '\\')) {
        throw value.error(fmt::format("'{}' has a backslash", value.text()),
                          "write / between folders, for Windows too");
    }
    if (!folder.empty() && !path::is_safe(folder)) {
        throw value.error(fmt::format("'{}' is outside the prefix", value.text()),
                          fmt::format("give a relative path, such as {}/models", layout.data));
    }
    return folder;
}

} // namespace envpack
