#include "host/inventory.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "host/host_libraries.hpp"
#include "known/windows.hpp"

namespace envpack {
namespace {

/// A folder that is relative, absent or closed to this user has none.
Strings paths_in_search_folders(const Strings& folders) {
    Strings paths;
    for (const auto& folder : folders) {
        if (!path::is_absolute(folder) || !fs::is_folder(folder) || !fs::is_listable(folder)) {
            continue;
        }
        for (const auto& name : fs::list(folder)) {
            paths.push_back(path::join(folder, name));
        }
    }
    return paths;
}

} // namespace

Inventory take_inventory() {
    Strings library_folders = inherited_library_folders();
    append(library_folders, system_library_folders());
    Strings library_files = paths_in_search_folders(library_folders);
    append(library_files, HostLibraries().cached_files());

    path::Set libraries;
    for (const auto& file : library_files) {
        const std::string_view name = path::name(file);
        const bool is_library = name.ends_with(".so") || contains(name, ".so.");
        if (native_platform().is_windows() && windows::is_library(name)) {
            libraries.insert(lower(name));
        } else if (is_library && fs::exists(file)) {
            libraries.emplace(name);
        }
    }
    path::Set programs;
    for (const auto& file :
         paths_in_search_folders(words(path::from_native(variable("PATH")), native_layout().separator()))) {
        if (fs::is_program(file)) {
            programs.emplace(path::name(file));
        }
    }
    return {.libraries = {libraries.begin(), libraries.end()},
            .programs = {programs.begin(), programs.end()}};
}

} // namespace envpack
