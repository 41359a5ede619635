#pragma once

#include "activate/activation.hpp"

#include <string>
#include <string_view>

namespace envpack {

/// The templates for one shell's activation script. `fill_template` replaces each @KEY@ in them; @AT@ gives
/// "@".
struct Shell {
    std::string (*quote)(std::string_view);
    /// The whole script. @APPLY@ stands for the steps that activate, and @RESTORE@ for those that deactivate.
    std::string_view frame;

    // The steps, in which @NAME@ is a variable's name, @VALUE@ a quoted word, and @OLD@ the name of the
    // variable that keeps the old value.
    std::string_view save;
    std::string_view restore;
    std::string_view set;
    std::string_view set_default; ///< leaves a variable that is set
    std::string_view prepend;
    std::string_view unset;
};

/// For sh, bash and zsh.
extern const Shell sh_shell;
extern const Shell fish_shell;
extern const Shell csh_shell;

/// The lines of a script that change the variables, and those that change them back.
struct ScriptSteps {
    std::string apply;
    std::string restore;
};

ScriptSteps steps_of(const Shell& shell, const Activation& activation);

/// Replaces each @KEY@ in one pass, so that no value is ever read as a key.
std::string fill_template(std::string_view pattern, const Variables& values);

/// The values for the keys of a frame, for the environment at `prefix`.
Variables frame_values(const Shell& shell, const std::string& prefix, const ScriptSteps& steps);

} // namespace envpack
