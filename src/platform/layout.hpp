#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Where things are in a prefix. Every path here is relative to the prefix.
namespace envpack {

/// The places that differ from one platform to another.
struct Layout {
    bool is_windows = false;
    std::string programs;
    std::string libraries;
    std::string headers;
    std::string data;
    std::string python; ///< the interpreter's name without a version
    /// The one folder that activation adds to the loader's search path. All of `libraries` would break the
    /// host's programs.
    std::string library_links;
    std::vector<std::string> search_path;        ///< the folders that activation puts on PATH
    std::vector<std::string> activation_scripts; ///< the first is for the usual shell

    /// Between the folders of a search path.
    std::string_view separator() const { return is_windows ? ";" : ":"; }
    std::string_view program_suffix() const { return is_windows ? ".exe" : ""; }
    /// Where a package of C libraries has those to link with.
    std::string link_libraries() const { return is_windows ? "Library/lib" : libraries; }
    /// The same for the headers of a wheel.
    std::string wheel_headers(std::string_view python_folder, std::string_view name) const;
    std::string_view script_suffix() const { return is_windows ? ".bat" : ".sh"; }
    const std::string& usual_activation() const { return activation_scripts.front(); }

    /// The path of the program `name`.
    std::string program(std::string_view name) const;
    /// For a Python whose own folder has that name, such as "python3.11".
    std::string site_packages(std::string_view python_folder) const;
    /// A conda package's scripts.
    std::string pre_link_script(std::string_view package) const;
    std::string post_link_script(std::string_view package) const;
    /// Where libraries find the models and data that the bundle carries for them.
    std::string carried_data() const;
    /// The part of that which libraries look for in the home folder, and nowhere else.
    std::string carried_home() const;
    bool is_activation_script(std::string_view path) const;
};

constexpr std::string_view sh_activation = "bin/activate";
constexpr std::string_view fish_activation = "bin/activate.fish";
constexpr std::string_view csh_activation = "bin/activate.csh";
constexpr std::string_view cmd_activation = "Scripts/activate.bat";
constexpr std::string_view cmd_deactivation = "Scripts/deactivate.bat";
constexpr std::string_view powershell_activation = "Scripts/Activate.ps1";

// envpack's own records, which docs/formats.md describes.
constexpr std::string_view state_folder = ".envpack";
constexpr std::string_view state_file = ".envpack/state.json";
/// The bundle's head: its index, seal and file tables.
constexpr std::string_view head_file = ".envpack/index.tar.zst";
/// Present while an install, update or relocation is not complete.
constexpr std::string_view journal_file = ".envpack/journal";
constexpr std::string_view lock_file = ".envpack/lock";
constexpr std::string_view staging_folder = ".envpack/staging";
/// The user's files that a command had to take out of the prefix. Only the user removes them.
constexpr std::string_view kept_folder = ".envpack/kept";
/// Only in an exported archive, until it is relocated or updated.
constexpr std::string_view portable_activation_file = ".envpack/activate-anywhere.sh";

// What conda and Python keep at the same place on every platform.
constexpr std::string_view conda_meta_folder = "conda-meta";
constexpr std::string_view history_file = "conda-meta/history";
constexpr std::string_view conda_pins_file = "conda-meta/pinned";
constexpr std::string_view conda_state_file = "conda-meta/state";
/// Packages' own variables, as JSON files.
constexpr std::string_view variables_folder = "etc/conda/env_vars.d";
constexpr std::string_view activate_hooks_folder = "etc/conda/activate.d";
constexpr std::string_view deactivate_hooks_folder = "etc/conda/deactivate.d";
constexpr std::string_view venv_config_file = "pyvenv.cfg";
constexpr std::string_view site_packages_name = "site-packages";

/// The rest of a path that leads through a site-packages folder. Any other path stays as it is.
std::string_view below_site_packages(std::string_view path);

/// Python keeps a module's bytecode in a folder of this name beside the source.
constexpr std::string_view pycache_name = "__pycache__";
bool is_in_pycache(std::string_view path);

} // namespace envpack
