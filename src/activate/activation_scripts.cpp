#include "activate/activation_scripts.hpp"

#include "activate/shells.hpp"
#include "activate/windows_shells.hpp"
#include "platform/platform.hpp"

namespace envpack {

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
