#include "selfcheck/result.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "host/host_libraries.hpp"
#include "known/cuda_libraries.hpp"
#include "known/libraries.hpp"
#include "platform/platform.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// NVIDIA's libraries among those that the step had loaded, without envpack's forwarders.
Strings loaded_nvidia_libraries(const StepReport& step, const std::string& real_prefix) {
    const std::string library_links = path::join(real_prefix, native_layout().library_links);
    Strings files;
    for (const auto& file : step.all("loaded")) {
        const std::string name = known_name_of(file);
        const bool is_nvidias = libraries::is_gpu(plain_library_name(name)) || name.starts_with(libcuda_name);
        if (is_nvidias && !path::within(file, library_links)) {
            add_unique(files, file);
        }
    }
    return files;
}

/// The real paths of the folders on the caller's LD_LIBRARY_PATH.
Strings real_library_path() {
    Strings folders;
    for (const auto& folder : words(variable("LD_LIBRARY_PATH"), ":")) {
        if (fs::is_folder(folder)) {
            folders.push_back(fs::real_path(folder));
        }
    }
    return folders;
}

/// Whether the file lies among Python's packages or in a conda environment. A virtualenv may take libraries
/// from those of its base.
bool is_of_base_python(std::string_view file) {
    for (std::string_view folder = path::parent(file); folder.size() > path::root_length(folder);
         folder = path::parent(folder)) {
        if (is_package_folder(path::name(folder)) || fs::is_folder(path::join(folder, conda_meta_folder))) {
            return true;
        }
    }
    return false;
}

/// Windows names a loaded file as it was asked for.
bool is_in_prefix(const std::string& file, const std::string& real_prefix) {
    return path::within(native_platform().is_windows() ? fs::real_path(file) : file, real_prefix);
}

/// The libraries that the step had loaded from the host, though the environment may have its own.
Strings loaded_foreign_libraries(const StepReport& step, const std::string& real_prefix) {
    const Strings inherited = real_library_path();
    const bool has_base = fs::exists(path::join(real_prefix, venv_config_file));
    Strings files;
    for (const auto& file : step.all("loaded")) {
        const std::string name = known_name_of(file);
        const bool belongs_to_host = libraries::is_driver(name) || libraries::is_glibc(name);
        if (belongs_to_host || is_in_prefix(file, real_prefix)) {
            continue;
        }
        const bool is_hosts_cuda = libraries::is_gpu(name) && !(has_base && is_of_base_python(file));
        if (is_hosts_cuda || has(inherited, path::parent(file))) {
            add_unique(files, file);
        }
    }
    return files;
}

void add_origin(CheckResult& result, std::string_view library) {
    for (const auto& file : result.libraries) {
        if (plain_library_name(known_name_of(file)) == library) {
            result.detail += "\nfrom " + file;
        }
    }
}

void warn_of_foreign_libraries(CheckResult& result, const Strings& files) {
    demote_pass(result);
    result.detail += "\nloaded from outside the environment: " + join(files, ", ");
    if (!result.hint.empty()) {
        result.hint += "; ";
    }
    result.hint += "if the environment has its own copy, take that folder off LD_LIBRARY_PATH";
}

} // namespace

bool any_failed(const CheckResults& results) {
    return std::ranges::any_of(results,
                               [](const CheckResult& result) { return result.status == CheckStatus::fail; });
}

void demote_pass(CheckResult& result) {
    if (result.status == CheckStatus::pass) {
        result.status = CheckStatus::warn;
    }
}

CheckResult with_libraries(CheckResult result, const StepReport& step, const std::string& prefix,
                           std::string_view checked_library) {
    const std::string real_prefix = fs::real_path(prefix);
    result.libraries = loaded_nvidia_libraries(step, real_prefix);
    if (result.status == CheckStatus::pass && !checked_library.empty()) {
        add_origin(result, checked_library);
    }
    const Strings foreign = loaded_foreign_libraries(step, real_prefix);
    if (!foreign.empty()) {
        warn_of_foreign_libraries(result, foreign);
    }
    return result;
}

} // namespace envpack
