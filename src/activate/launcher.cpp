#include "activate/launcher.hpp"

#include "activate/package_scripts.hpp"
#include "activate/shells.hpp"
#include "base/text.hpp"
#include "patchers/quote.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

// The program's standard input and output may carry a protocol, as with Spark's workers, so the packages'
// scripts get neither. They run in a function, so that they cannot change the program's arguments.
constexpr std::string_view launcher_frame = R"sh(#!/bin/sh
# Activates this environment, wherever it is, and starts its Python.
_envpack_root=$(command -p readlink -f -- "$0") || exit
_envpack_root=${_envpack_root%/*/*}

_envpack_activate() {
    if [ -f "$_envpack_root"/@PORTABLE_ACTIVATION@ ]; then
        . "$_envpack_root"/@PORTABLE_ACTIVATION@
    else
        . "$_envpack_root"/@ACTIVATION@
    fi
}

if [ "${_ENVPACK_LAUNCHED-}" != "$_envpack_root" ] && [ "${_ENVPACK_ACTIVE-}" != "$_envpack_root" ]; then
    export _ENVPACK_LAUNCHED="$_envpack_root"
    _envpack_activate </dev/null >&2
fi
exec "$_envpack_root"/@PROGRAM@ "$@AT@"
)sh";

constexpr std::string_view portable_frame =
    R"sh(# The launcher that stands in for this environment's Python sources this.
@SOURCE_ONE@
@APPLY@for _envpack_script in "$_envpack_root"/@ACTIVATE_HOOKS@/*.sh; do
    [ "${_envpack_script##*/}" = @OWN_HOOK@.sh ] || _envpack_source_one
    set +eu
done
)sh";

/// `value` as one word, with the folder that the launcher has found in place of `prefix`.
std::string word_with_root(std::string_view value, const std::string& prefix) {
    std::string word;
    for (; contains(value, prefix); value = after(value, prefix)) {
        word += quote_sh(before(value, prefix)) + "\"$_envpack_root\"";
    }
    return word + quote_sh(value);
}

} // namespace

std::string launcher_script(const std::string& program) {
    return fill_template(launcher_frame, {{"PORTABLE_ACTIVATION", std::string(portable_activation_file)},
                                          {"ACTIVATION", std::string(sh_activation)},
                                          {"PROGRAM", quote_sh(program)},
                                          {"AT", "@"}});
}

std::string portable_activation_script(const Activation& activation) {
    std::string steps;
    const auto add = [&](std::string_view step, const Variables& variables) {
        for (const auto& [name, value] : variables) {
            steps +=
                fill_template(step, {{"NAME", name}, {"VALUE", word_with_root(value, activation.prefix)}});
        }
    };
    add(sh_shell.unset, {{"PYTHONHOME", ""}});
    add(sh_shell.prepend, activation.prepend);
    add(sh_shell.set, activation.set);
    add(sh_shell.set_default, activation.defaults);
    return fill_template(portable_frame, {{"SOURCE_ONE", source_script_function_for_any_shell()},
                                          {"APPLY", steps},
                                          {"ACTIVATE_HOOKS", std::string(activate_hooks_folder)},
                                          {"OWN_HOOK", std::string(conda_hook_stem)}});
}

} // namespace envpack
