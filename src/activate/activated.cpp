#include "activate/activated.hpp"

#include "activate/package_scripts.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "platform/platform.hpp"

#include <algorithm>

namespace envpack {

Variables with_activation(Variables environment, const Activation& activation) {
    environment.erase("PYTHONHOME");
    if (!native_platform().is_windows()) {
        environment.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
    }
    const std::string& separator = activation.separator;
    for (const auto& [name, value] : activation.prepend) {
        Strings folders;
        for (auto& folder : words(value + separator + environment[name], separator)) {
            add_unique(folders, std::move(folder));
        }
        environment[name] = join(folders, separator);
    }
    for (const auto& [name, value] : activation.set) {
        environment[name] = value;
    }
    environment.insert(activation.defaults.begin(), activation.defaults.end());
    return environment;
}

bool has_activation_scripts(const std::string& root) {
    const Strings scripts = fs::list(path::join(root, activate_hooks_folder));
    return std::any_of(scripts.begin(), scripts.end(), [](const auto& name) {
        return name.ends_with(native_layout().script_suffix()) && path::stem(name) != conda_hook_stem;
    });
}

Command activated(const Activation& activation, Strings arguments, Variables inherited) {
    Command command{.arguments = std::move(arguments),
                    .environment = with_activation(std::move(inherited), activation)};
    if (has_activation_scripts(activation.prefix)) {
        add_package_scripts(command, activation.prefix);
    }
    return command;
}

Strings run_prefix(const std::string& prefix) {
    return {path::join(prefix, installer_file()), "run", "--prefix", prefix, "--"};
}

} // namespace envpack
