#include "activate/activated.hpp"

#include "activate/package_scripts.hpp"
#include "platform/layout.hpp"

#include <fmt/core.h>

namespace envpack {
namespace {

/// A shell script that sources the packages' activation scripts, and then becomes the command in its
/// arguments. They are sourced in a function, so that they cannot change those arguments.
std::string source_hooks_and_exec() {
    return fmt::format(R"({}for _envpack_script in "$CONDA_PREFIX"/{}/*.sh; do
    [ "${{_envpack_script##*/}}" != {}.sh ] || continue
    _envpack_source_one >&2 </dev/null
    set +eu
done
exec "$@")",
                       source_script_function(), activate_hooks_folder, conda_hook_stem);
}

/// bash if `environment` has it, since packages' scripts assume it; else /bin/sh.
std::string find_shell(const Variables& environment) {
    std::string search_path;
    if (environment.contains("PATH")) {
        search_path = environment.at("PATH");
    }
    return find_program("bash", search_path + ":/bin:/usr/bin").value_or("/bin/sh");
}

} // namespace

void add_package_scripts(Command& command, const std::string& /*prefix*/) {
    const Strings shell{find_shell(command.environment), "-c", source_hooks_and_exec(), "envpack"};
    command.arguments.insert(command.arguments.begin(), shell.begin(), shell.end());
}

Strings script_words(const std::string& script, const Variables& environment) {
    return {find_shell(environment), script};
}

} // namespace envpack
