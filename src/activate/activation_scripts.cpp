#include "activate/activation_scripts.hpp"

#include "activate/package_scripts.hpp"
#include "activate/shells.hpp"
#include "activate/windows_shells.hpp"
#include "base/path.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

std::string activation_script(const Shell& shell, const Activation& activation) {
    Variables values = frame_values(shell, activation.prefix, steps_of(shell, activation));
    values.insert({
        {"SH_ACTIVATION", std::string(sh_activation)},
        {"FISH_ACTIVATION", std::string(fish_activation)},
        {"CSH_ACTIVATION", std::string(csh_activation)},
        {"ACTIVATE_HOOKS", std::string(activate_hooks_folder)},
        {"DEACTIVATE_HOOKS", std::string(deactivate_hooks_folder)},
        {"OWN_HOOK", std::string(conda_hook_stem)},
        {"ENVIRONMENT", shell.quote(activation.set.at("CONDA_DEFAULT_ENV"))},
        {"CONDA", native_layout().program("conda")},
        {"SOURCE_ONE", source_script_function_for_any_shell()},
    });
    return fill_template(shell.frame, values);
}

} // namespace

std::map<std::string, std::string> activation_scripts(const Activation& activation) {
    if (native_platform().is_windows()) {
        return {{std::string(cmd_activation), cmd_activation_script(activation)},
                {std::string(cmd_deactivation), cmd_deactivation_script(activation)},
                {std::string(powershell_activation), powershell_activation_script(activation)}};
    }
    return {{std::string(sh_activation), activation_script(sh_shell, activation)},
            {std::string(fish_activation), activation_script(fish_shell, activation)},
            {std::string(csh_activation), activation_script(csh_shell, activation)}};
}

} // namespace envpack
