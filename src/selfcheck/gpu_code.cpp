#include "selfcheck/gpu_code.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "host/host_libraries.hpp"
#include "known/cuda_libraries.hpp"
#include "known/gpu_signs.hpp"
#include "platform/platform.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool is_gpu_binary(const std::string& file) {
    const std::optional<BinaryFacts> elf = try_read_library(file);
    if (!elf) {
        return false;
    }
    return !elf->gpu_code.empty() || std::ranges::any_of(elf->needed, is_sign_of_gpu_use, known_name_of);
}

/// What envpack and conda keep there is no part of the environment, and bytecode is plentiful.
bool is_passed_over(std::string_view name) {
    return name == state_folder || name == pycache_name || name == "pkgs" || name == "envs";
}

/// Adds the folders in `folder` to `unvisited`. Links are not followed.
bool shows_gpu_code(const std::string& folder, Strings& unvisited) {
    if (!fs::is_listable(folder)) {
        return false;
    }
    for (const auto& name : fs::list_if_folder(folder)) {
        const std::string file = path::join(folder, name);
        if (name.ends_with(".py")) {
            if (is_version_file_of_framework(file) && states_cuda_version(try_read_file(file).value_or(""))) {
                return true;
            }
            continue;
        }
        if (is_sign_of_gpu_use(known_name_of(name))) {
            return true;
        }
        const fs::Status status = fs::status_if_allowed(file).value_or(fs::Status());
        if (status.kind == fs::Kind::folder && !is_passed_over(name)) {
            unvisited.push_back(file);
        }
        const bool may_be_binary = contains(known_name_of(name), ".so") ||
                                   (status.executable && name.ends_with(native_layout().program_suffix()));
        if (status.kind == fs::Kind::file && may_be_binary && is_gpu_binary(file)) {
            return true;
        }
    }
    return false;
}

} // namespace

bool has_gpu_code(const std::string& prefix, const Strings& package_folders) {
    const std::string library_links = path::join(prefix, native_layout().library_links);
    if (fs::exists(path::join(library_links, libcuda_name))) {
        return true;
    }
    Strings unvisited{prefix};
    for (const auto& folder : package_folders) {
        if (!path::within(folder, prefix)) {
            unvisited.push_back(folder);
        }
    }
    while (!unvisited.empty()) {
        const std::string folder = std::move(unvisited.back());
        unvisited.pop_back();
        if (shows_gpu_code(folder, unvisited)) {
            return true;
        }
    }
    return false;
}

} // namespace envpack
