#include "selfcheck/result.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "known/libraries.hpp"

#include <algorithm>

namespace envpack {

bool any_failed(const CheckResults& results) {
    return std::any_of(results.begin(), results.end(),
                       [](const auto& result) { return result.status == CheckStatus::fail; });
}

CheckResult with_libraries(CheckResult result, const StepReport& step, const std::string& prefix) {
    const std::string root = fs::real_path(prefix);
    Strings inherited = words(variable("LD_LIBRARY_PATH"), ":");
    std::erase_if(inherited, [](const auto& folder) { return !fs::is_folder(folder); });
    Strings foreign;
    for (const auto& file : step.all("loaded")) {
        const std::string_view name = path::name(file);
        const bool ours = path::within(file, root);
        if ((libraries::is_gpu(name) || name.starts_with("libcuda.so")) &&
            !path::within(file, path::join(root, native_layout().library_links))) {
            add_unique(result.libraries, file);
        }
        const auto supplied = [&](const auto& folder) { return fs::real_path(folder) == path::parent(file); };
        if (!ours && !libraries::is_driver(name) && !libraries::is_glibc(name) &&
            (libraries::is_gpu(name) || std::any_of(inherited.begin(), inherited.end(), supplied))) {
            add_unique(foreign, file);
        }
    }
    const std::string own = "/lib" + replace_all(after(result.name, "."), "driver", "cuda") + ".so";
    for (const auto& file : result.libraries) {
        result.detail += result.status == CheckStatus::pass && contains(file, own) ? "\nfrom " + file : "";
    }
    if (!foreign.empty()) {
        result.status = result.status == CheckStatus::pass ? CheckStatus::warn : result.status;
        result.detail += "\nloaded from outside the environment: " + join(foreign, ", ");
        result.hint += result.hint.empty() ? "" : "; ";
        result.hint += "if the environment has its own copy, take that folder off LD_LIBRARY_PATH";
    }
    return result;
}

} // namespace envpack
