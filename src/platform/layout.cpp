#include "platform/layout.hpp"

#include "base/path.hpp"
#include "base/text.hpp"

#include <fmt/core.h>

namespace envpack {

std::string Layout::program(std::string_view name) const {
    return path::join(programs, name);
}

std::string Layout::site_packages(std::string_view python_folder) const {
    if (is_windows) {
        return path::join("Lib", site_packages_name);
    }
    return fmt::format("{}/{}/{}", libraries, python_folder, site_packages_name);
}

std::string Layout::wheel_headers(std::string_view python_folder, std::string_view name) const {
    return is_windows ? path::join("include", name) : fmt::format("{}/{}/{}", headers, python_folder, name);
}

std::string Layout::pre_link_script(std::string_view package) const {
    return program(fmt::format(".{}-pre-link{}", package, script_suffix()));
}

std::string Layout::post_link_script(std::string_view package) const {
    return program(fmt::format(".{}-post-link{}", package, script_suffix()));
}

std::string Layout::carried_data() const {
    return path::join(data, "envpack-data");
}

std::string Layout::carried_home() const {
    return path::join(carried_data(), "home");
}

bool Layout::is_activation_script(std::string_view path) const {
    return has(activation_scripts, path);
}

std::string_view below_site_packages(std::string_view path) {
    const std::string folder = std::string(site_packages_name) + "/";
    return contains(path, folder) ? after(path, folder) : path;
}

bool is_in_pycache(std::string_view path) {
    return path::name(path::parent(path)) == pycache_name;
}

} // namespace envpack
