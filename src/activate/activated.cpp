#include "activate/activated.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "platform/platform.hpp"

#include <algorithm>

namespace envpack {

std::string find_shell(const Variables& environment) {
    const auto search = environment.find("PATH");
    return find_program("bash", (search == environment.end() ? "" : search->second) + ":/bin:/usr/bin")
        .value_or("/bin/sh");
}

Variables with_activation(Variables environment, const Activation& activation) {
    environment.erase("PYTHONHOME");
    environment.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
    for (const auto& [name, value] : activation.prepend) {
        Strings folders;
        for (auto& folder : words(value + ":" + environment[name], ":")) {
            add_unique(folders, std::move(folder));
        }
        environment[name] = join(folders, ":");
    }
    for (const auto& [name, value] : activation.set) {
        environment[name] = value;
    }
    return environment;
}

bool has_activation_scripts(const std::string& root) {
    const Strings scripts = fs::list(path::join(root, "etc/conda/activate.d"));
    return std::any_of(scripts.begin(), scripts.end(),
                       [](const auto& name) { return name.ends_with(".sh"); });
}

Command activated(const Activation& activation, Strings arguments, Variables inherited) {
    Command command{std::move(arguments), with_activation(std::move(inherited), activation)};
    if (has_activation_scripts(activation.prefix)) {
        const Strings shell{find_shell(command.environment), "-c",
                            "envpack_source() { . \"$envpack_script\"; }\n"
                            "for envpack_script in \"$CONDA_PREFIX\"/etc/conda/activate.d/*.sh; do\n"
                            "    envpack_source >&2 </dev/null\n"
                            "done\n"
                            "exec \"$@\"",
                            "envpack"};
        command.arguments.insert(command.arguments.begin(), shell.begin(), shell.end());
    }
    return command;
}

Strings run_prefix(const std::string& prefix) {
    return {path::join(prefix, installer_file()), "run", "--prefix", prefix, "--"};
}

} // namespace envpack
