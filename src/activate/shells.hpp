#pragma once

#include <string>
#include <string_view>

namespace envpack {

/// The templates for one shell's activation script. activation.cpp replaces each @KEY@ in them; @AT@ gives
/// "@".
struct Shell {
    std::string (*quote)(std::string_view);
    /// The whole script. @APPLY@ stands for the steps that activate, and @RESTORE@ for those that deactivate.
    std::string_view frame;

    // The steps, in which @NAME@ is a variable's name and @VALUE@ a quoted word.
    std::string_view save;
    std::string_view restore;
    std::string_view set;
    std::string_view prepend;
    std::string_view unset;
};

/// For sh, bash and zsh.
extern const Shell sh_shell;
extern const Shell fish_shell;
extern const Shell csh_shell;

} // namespace envpack
