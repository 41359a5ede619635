#include "compose/toolkit_links.hpp"

#include "base/path.hpp"
#include "known/cuda_toolkit.hpp"
#include "known/libraries.hpp"
#include "prefix/bundled_toolkit.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool is_planned_folder(const Plan& plan, const std::string& path) {
    return std::ranges::binary_search(plan.folders, path);
}

/// Does nothing if the bundle has something at `link`, or a file or link on the way to it.
void link_if_free(const Plan& plan, const std::string& link, std::string_view target, GeneratedFiles& files) {
    if (is_planned_folder(plan, link)) {
        return;
    }
    for (std::string_view part = link; !part.empty(); part = path::parent(part)) {
        if (plan.find(part) != nullptr) {
            return;
        }
    }
    files.add_link(link, path::relative(target, path::parent(link)));
}

/// Wheels cannot hold links, so they lack libcudart.so and the other names that a linker asks for.
void link_unversioned_names(const Plan& plan, const std::string& folder, GeneratedFiles& files) {
    std::map<std::string, std::string> libraries_by_link;
    for (const PlannedFile& file : plan.files) {
        const std::string_view name = path::name(file.path);
        if (file.entry->binary && path::parent(file.path) == folder && libraries::is_gpu(name)) {
            libraries_by_link[path::join(folder, libraries::unversioned(name))] = file.path;
        }
    }
    for (const auto& [link, library] : libraries_by_link) {
        link_if_free(plan, link, library, files);
    }
}

/// An archive's programs land among the prefix's, and its other folders elsewhere.
void link_device_compiler(const Plan& plan, const std::string& home, GeneratedFiles& files) {
    const std::string ending = "/" + std::string(cuda_toolkit::device_compiler);
    for (const PlannedFile& file : plan.files) {
        if (file.package->kind == PackageKind::archive && file.path.ends_with(ending)) {
            const std::string rest = file.path.substr(0, file.path.size() - ending.size());
            link_if_free(plan, path::join(home, cuda_toolkit::device_compiler_folder),
                         path::join(rest, cuda_toolkit::device_compiler_folder), files);
            return;
        }
    }
}

} // namespace

void add_toolkit_links(const Plan& plan, const std::string& driver_forwarder, GeneratedFiles& files) {
    const std::optional<std::string> home = bundled_cuda_home(plan);
    if (!home) {
        return;
    }
    link_device_compiler(plan, *home, files);
    const std::string folder = path::join(*home, cuda_toolkit::libraries);
    if (!is_planned_folder(plan, folder)) {
        return;
    }
    link_unversioned_names(plan, folder, files);
    link_if_free(plan, path::join(*home, cuda_toolkit::expected_libraries), folder, files);
    if (!driver_forwarder.empty()) {
        link_if_free(plan, path::join(*home, cuda_toolkit::driver_stub), driver_forwarder, files);
    }
}

} // namespace envpack
