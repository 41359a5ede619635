#include "check/activated.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack {

std::string find_shell(const Environment& environment) {
    const auto search = environment.find("PATH");
    return find_program("bash", (search == environment.end() ? "" : search->second) + ":/bin:/usr/bin")
        .value_or("/bin/sh");
}

Command activated(const Activation& activation, Strings arguments) {
    Command command{std::move(arguments)};
    Environment& environment = command.environment;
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
    const Strings scripts = fs::list(path::join(activation.prefix, "etc/conda/activate.d"));
    if (std::any_of(scripts.begin(), scripts.end(), [](const auto& name) { return name.ends_with(".sh"); })) {
        const Strings shell{find_shell(environment), "-c",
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

} // namespace envpack
