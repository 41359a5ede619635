#include "selfcheck/library_search.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "host/host_libraries.hpp"
#include "known/cuda_libraries.hpp"
#include "known/libraries.hpp"
#include "platform/platform.hpp"
#include "selfcheck/python_check.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr const char* report_module_path = "import os, sys; os.write(1, b''.join(b'\\nenvpack:folder=' + "
                                           "os.fsencode(f) + b'\\n' for f in sys.path))";

Strings listing_if_allowed(const std::string& folder) {
    return fs::is_listable(folder) ? fs::list_if_folder(folder) : Strings();
}

Strings gpu_libraries_among(Strings files) {
    std::erase_if(files, [](const std::string& file) {
        return !libraries::is_gpu(plain_library_name(known_name_of(file)));
    });
    return files;
}

Strings gpu_libraries_in(const std::string& folder) {
    Strings files;
    for (const auto& name : gpu_libraries_among(listing_if_allowed(folder))) {
        files.push_back(path::join(folder, name));
    }
    return files;
}

/// Those of NVIDIA's wheels come first, and then those that other wheels carry for themselves.
Strings gpu_libraries_of_wheels(const Strings& package_folders) {
    Strings files;
    for (const auto& packages : package_folders) {
        const std::string nvidias = path::join(packages, nvidia_wheels_folder);
        for (const auto& wheel : listing_if_allowed(nvidias)) {
            append(files,
                   gpu_libraries_in(path::join(path::join(nvidias, wheel),
                                               nvidia_wheel_libraries(native_platform().is_windows()))));
        }
        for (const auto& package : listing_if_allowed(packages)) {
            for (const auto& folder : library_folders_of_package(package)) {
                append(files, gpu_libraries_in(path::join(packages, folder)));
            }
        }
    }
    return files;
}

std::optional<std::string> first_named(const Strings& files, const std::string& name) {
    const auto found = std::ranges::find_if(
        files, [&](const std::string& file) { return plain_library_name(known_name_of(file)) == name; });
    if (found == files.end()) {
        return std::nullopt;
    }
    return *found;
}

/// Orders libraries so that each comes after those that it needs.
class LoadOrder {
public:
    /// Only the `offered` files can meet a need.
    explicit LoadOrder(const Strings& offered) {
        for (const auto& file : offered) {
            const BinaryFacts elf = try_read_library(file).value_or(BinaryFacts());
            m_needs[file] = elf.needed;
            m_files_by_name.emplace(path::name(file), file);
            m_files_by_name.emplace(elf.soname, file);
        }
    }

    void add(const std::string& file) {
        if (!m_seen.insert(file).second) {
            return;
        }
        for (const auto& name : m_needs[file]) {
            if (m_files_by_name.contains(name)) {
                add(m_files_by_name.at(name));
            }
        }
        m_order.push_back(file);
    }

    const Strings& files() const { return m_order; }

private:
    std::map<std::string, Strings> m_needs;
    std::map<std::string, std::string> m_files_by_name;
    path::Set m_seen;
    Strings m_order;
};

/// With all that the framework had loaded, since cuDNN opens some of those by name later.
LibraryLoad as_framework_loads(const std::string& file, const Strings& loaded) {
    LoadOrder order(loaded);
    for (const auto& other : loaded) {
        order.add(other);
    }
    return {.file = file, .first = order.files()};
}

/// Frameworks load the wheels' libraries by their paths, so LD_LIBRARY_PATH has no say in what those need.
LibraryLoad with_needs_from_wheels(const std::string& file, const Strings& of_wheels) {
    Strings offered = gpu_libraries_in(std::string(path::parent(file)));
    append(offered, of_wheels);
    LoadOrder order(offered);
    order.add(file);
    return {.file = file, .first = order.files()};
}

} // namespace

Strings package_folders_of(const Environment& environment, const CheckOptions& options) {
    const Layout& layout = native_layout();
    const std::string& prefix = environment.activation.prefix;
    if (layout.is_windows) {
        return {fs::real_path(path::join(prefix, layout.site_packages("")))};
    }
    Strings folders;
    for (const auto& python_folder : listing_if_allowed(path::join(prefix, layout.libraries))) {
        const std::string folder = path::join(prefix, layout.site_packages(python_folder));
        if (fs::is_folder(folder)) {
            add_unique(folders, fs::real_path(folder));
        }
    }
    const bool may_have_others = folders.empty() || fs::exists(path::join(prefix, venv_config_file));
    if (environment.python.empty() || !may_have_others) {
        return folders;
    }
    // -E leaves out PYTHONPATH, which is no part of the environment.
    const Strings command{environment.python, "-EBc", report_module_path};
    for (const auto& folder :
         run_step(environment.activation, "python", command, options.timeout).all("folder")) {
        if (is_package_folder(path::name(folder)) && fs::is_folder(folder)) {
            add_unique(folders, fs::real_path(folder));
        }
    }
    return folders;
}

LibrarySearch::LibrarySearch(const Environment& environment, const CheckOptions& options,
                             Strings package_folders, const std::vector<const Framework*>& frameworks)
    : m_prefix(environment.activation.prefix), m_package_folders(std::move(package_folders)),
      m_takes_private_copies(options.require_gpu) {
    if (std::ranges::any_of(checked_cuda_libraries(),
                            [&](const CudaLibrary& library) { return has_forwarder(library.name); })) {
        return;
    }
    for (const Framework* framework : frameworks) {
        const StepReport step =
            run_python(environment, options, "cpu." + framework->module, {"import", framework->module});
        m_loaded.push_back(gpu_libraries_among(step.all("loaded")));
    }
}

bool LibrarySearch::has_forwarder(const std::string& name) const {
    return fs::exists(path::join(path::join(m_prefix, native_layout().library_links), name));
}

std::optional<LibraryLoad> LibrarySearch::find(const std::string& name) const {
    if (has_forwarder(name)) {
        return LibraryLoad{.file = name}; // by its bare name, as frameworks open it
    }
    for (const Strings& loaded : m_loaded) {
        if (const auto file = first_named(loaded, name)) {
            return as_framework_loads(*file, loaded);
        }
    }
    const Strings of_conda = gpu_libraries_in(path::join(m_prefix, native_layout().libraries));
    if (const auto file = first_named(of_conda, name)) {
        return LibraryLoad{.file = *file};
    }
    const Strings of_wheels = gpu_libraries_of_wheels(m_package_folders);
    Strings candidates = of_wheels;
    if (!m_takes_private_copies) {
        std::erase_if(candidates,
                      [](const std::string& file) { return !libraries::is_gpu(known_name_of(file)); });
    }
    if (const auto file = first_named(candidates, name)) {
        return with_needs_from_wheels(*file, of_wheels);
    }
    return std::nullopt;
}

} // namespace envpack
