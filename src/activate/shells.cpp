#include "activate/shells.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "patchers/quote.hpp"
#include "platform/platform.hpp"

#include <fmt/core.h>

namespace envpack {

// Old values are kept in exported variables, so that a child shell which activates again first undoes
// what it inherited. "x" and the value marks a variable that was set; "-" one that was not.
constexpr std::string_view sh_frame =
    R"sh(# Activate this environment with:  . @SH_ACTIVATION@     Leave it with:  deactivate
_envpack_prefix=@PREFIX@
_envpack_self=${BASH_SOURCE-}
[ -z "${ZSH_VERSION-}" ] || eval '_envpack_self=${(%):-%x}'
[ -f "$_envpack_self" ] || _envpack_self=

# Fails unless the environment is whole, and is where it was made to be.
_envpack_is_usable() {
    if [ ! -d "$_envpack_prefix/@STATE_FOLDER@" ] || { [ -n "$_envpack_self" ] && [ ! "$_envpack_self" -ef "$_envpack_prefix/@SH_ACTIVATION@" ]; }; then
        printf 'envpack: cannot activate: @MOVED@\n' "$_envpack_prefix" >&2
        (
            if [ -n "$_envpack_self" ] && CDPATH= cd -P -- "$(dirname -- "$_envpack_self")/.." >/dev/null && [ -f @INSTALLER@ ]; then
                printf 'hint: repair it with: %q relocate --prefix %q\n' "$PWD/@INSTALLER@" "$PWD"
            else
                printf 'hint: @RELOCATE_THERE@\n'
            fi
        ) >&2
        return 1
    fi
    [ -e "$_envpack_prefix/@JOURNAL@" ] || return 0
    printf 'envpack: cannot activate: @UNFINISHED@\n' "$_envpack_prefix" >&2
    printf 'hint: @FINISH@\n' >&2
    return 1
}

# Whether this script was asked for another environment, as conda's script of the same name can be. A sourced
# script that is given no arguments sees its caller's. Only bash tells: it then lists the script as an argument.
_envpack_is_for_another() {
    case $1 in '' | -* | base | root | @ENVIRONMENT@) return 1 ;; esac
    [ ! -f "$1" ] && [ ! "$1" -ef "$_envpack_prefix" ] || return 1
    _envpack_conda=$_envpack_prefix/etc/profile.d/conda.sh
    [ -f "$_envpack_prefix/@CONDA@" ] && [ -f "$_envpack_conda" ] || _envpack_conda=
    if [ -n "${BASH_VERSION-}" ]; then
        [ "${BASH_ARGV-}" != "$_envpack_self" ] || return 1
        [ -z "$_envpack_conda" ] || return 0
    elif [ ! -d "$_envpack_prefix/envs/$1" ]; then
        [ -n "$_envpack_conda" ] && [ -n "${ZSH_VERSION-}" ] || return 1
    fi
    printf 'envpack: warning: this activates %s, and not %s\n' "$_envpack_prefix" "$1" >&2
    if [ -n "$_envpack_conda" ]; then
        printf 'hint: for that one, source %s and run: conda activate %s\n' "$_envpack_conda" "$1" >&2
    fi
    return 1
}

_envpack_forget() {
    unset _envpack_prefix _envpack_self _envpack_conda
    unset -f _envpack_is_usable _envpack_is_for_another _envpack_forget
}

if ! _envpack_is_usable; then
    _envpack_forget
    return 1
fi
if _envpack_is_for_another "${1-}"; then
    if [ -n "${_ENVPACK_ACTIVE-}" ] && [ "$(command -v deactivate)" = deactivate ]; then deactivate; fi
    . "$_envpack_conda"
    _envpack_forget
    conda activate "$@AT@"
    return
fi

@SOURCE_ONE@
# Sources the packages' scripts in folder $1, in name order or, with a second argument, in reverse.
_envpack_source() {
    [ -d "$1" ] || return 0
    [ -z "${ZSH_VERSION-}" ] || setopt local_options null_glob
    _envpack_options=$-
    _envpack_folder=$1 _envpack_reverse=${2-}
    set --
    for _envpack_script in "$_envpack_folder"/*.sh; do
        [ "${_envpack_script##*/}" != @OWN_HOOK@.sh ] || continue
        if [ -n "$_envpack_reverse" ]; then set -- "$_envpack_script" "${@AT@}"; else set -- "${@AT@}" "$_envpack_script"; fi
    done
    set +eu
    for _envpack_script do
        _envpack_source_one
        set +eu
    done
    case $_envpack_options in *e*) set -e ;; esac
    case $_envpack_options in *u*) set -u ;; esac
    unset _envpack_options _envpack_folder _envpack_reverse _envpack_script
}

if [ -n "${_ENVPACK_ACTIVE-}" ] && [ "$(command -v deactivate)" = deactivate ]; then deactivate keep; fi

deactivate() {
    _envpack_source "$_ENVPACK_ACTIVE/@DEACTIVATE_HOOKS@" reverse
@RESTORE@    if [ -n "${_envpack_prompt+x}" ]; then PS1=$_envpack_prompt; fi
    unset _ENVPACK_ACTIVE _envpack_prompt _envpack_unexported _envpack_functions
    hash -r 2>/dev/null || true
    if [ "${1-}" != keep ]; then unset -f deactivate _envpack_source _envpack_source_one; fi
}

if [ "${_ENVPACK_ACTIVE-}" = "$_envpack_prefix" ]; then deactivate keep; fi
@APPLY@export _ENVPACK_ACTIVE="$_envpack_prefix"
if [ -n "${PS1-}" ]; then
    _envpack_prompt=$PS1
    PS1="($CONDA_DEFAULT_ENV) $PS1"
fi
_envpack_forget
_envpack_source "$_ENVPACK_ACTIVE/@ACTIVATE_HOOKS@"
hash -r 2>/dev/null || true
)sh";

const Shell sh_shell{
    .quote = quote_sh,
    .frame = sh_frame,
    .save = "if [ -n \"${@NAME@+x}\" ]; then export @OLD@=\"x$@NAME@\"; else export "
            "@OLD@=-; fi\n",
    .restore = "    case ${@OLD@-} in x*) export @NAME@=\"${@OLD@#x}\" ;; "
               "-) unset @NAME@ ;; esac\n"
               "    unset @OLD@\n",
    .set = "export @NAME@=@VALUE@\n",
    .set_default = "[ -n \"${@NAME@+x}\" ] || export @NAME@=@VALUE@\n",
    .prepend = "export @NAME@=@VALUE@\"${@NAME@:+:$@NAME@}\"\n",
    .unset = "unset @NAME@\n",
};

constexpr std::string_view fish_frame =
    R"fish(# Activate this environment with:  source @FISH_ACTIVATION@     Leave it with:  deactivate
set -l prefix @PREFIX@
set -l own (builtin realpath $prefix/@FISH_ACTIVATION@ 2>/dev/null)
set -l self (builtin realpath (status filename))
if test "$self" != "$own"
    set -l here (string replace -r '/@FISH_ACTIVATION@$' '' -- $self)
    printf 'envpack: cannot activate: @MOVED@\n' $prefix >&2
    if test -f $here/@INSTALLER@
        printf 'hint: repair it with: %s relocate --prefix %s\n' (string escape -- $here/@INSTALLER@ $here) >&2
    else
        printf 'hint: @RELOCATE_THERE@\n' >&2
    end
    return 1
end
if test -e $prefix/@JOURNAL@
    printf 'envpack: cannot activate: @UNFINISHED@\n' $prefix >&2
    printf 'hint: @FINISH@\n' >&2
    return 1
end
if set -q _ENVPACK_ACTIVE; and functions -q deactivate
    deactivate keep
end

function deactivate
    set -l scripts $_ENVPACK_ACTIVE/@DEACTIVATE_HOOKS@/*.fish
    for script in $scripts[-1..1]
        string match -q '*/@OWN_HOOK@.fish' -- $script; or source $script
    end
@RESTORE@    set -e _ENVPACK_ACTIVE
    test "$argv" = keep; or functions -e deactivate
end

if test "$_ENVPACK_ACTIVE" = $prefix
    deactivate keep
end
@APPLY@set -gx _ENVPACK_ACTIVE $prefix
for script in $prefix/@ACTIVATE_HOOKS@/*.fish
    string match -q '*/@OWN_HOOK@.fish' -- $script; or source $script
end
true
)fish";

const Shell fish_shell{
    .quote = quote_fish,
    .frame = fish_frame,
    .save = "if set -q @NAME@; set -gx @OLD@ \"x$@NAME@\"; else; set -gx @OLD@ "
            "-; end\n",
    .restore = "    switch \"$@OLD@\"; case 'x*'; set -gx @NAME@ (string sub -s 2 -- "
               "\"$@OLD@\" | string collect -a); case -; set -e @NAME@; end\n"
               "    set -e @OLD@\n",
    .set = "set -gx @NAME@ @VALUE@\n",
    .set_default = "set -q @NAME@; or set -gx @NAME@ @VALUE@\n",
    .prepend = "if test -n \"$@NAME@\"; set -gx @NAME@ @VALUE@ $@NAME@; else; set -gx @NAME@ @VALUE@; end\n",
    .unset = "set -e @NAME@\n",
};

// csh has no functions: `deactivate` is an alias that sources this file again.
constexpr std::string_view csh_frame =
    R"csh(# Activate this environment with:  source @CSH_ACTIVATION@     Leave it with:  deactivate
if ( $?_envpack_leaving ) then
    set _envpack_scripts = ()
    set _envpack_glob = $?nonomatch
    set nonomatch
    foreach _envpack_script ( "$_envpack_root"/@DEACTIVATE_HOOKS@/*.csh )
        set _envpack_scripts = ( $_envpack_script:q $_envpack_scripts:q )
    end
    if ( ! $_envpack_glob ) unset nonomatch
    foreach _envpack_script ( $_envpack_scripts:q )
        if ( -f $_envpack_script:q && $_envpack_script:t:q != @OWN_HOOK@.csh ) source $_envpack_script:q
    end
@RESTORE@    unset _envpack_*
    unalias deactivate
else
    if ( $?_envpack_root ) then
        deactivate
    endif
    set _envpack_root = @PREFIX@
    if ( ! -d $_envpack_root:q/@STATE_FOLDER@ ) then
        printf 'envpack: cannot activate: @MOVED@\n' $_envpack_root:q
        printf 'hint: @RELOCATE_THERE@\n'
        unset _envpack_root
        exit 1
    endif
    if ( -e $_envpack_root:q/@JOURNAL@ ) then
        printf 'envpack: cannot activate: @UNFINISHED@\n' $_envpack_root:q
        printf 'hint: @FINISH@\n'
        unset _envpack_root
        exit 1
    endif
@APPLY@    alias deactivate 'set _envpack_leaving; source $_envpack_root:q/@CSH_ACTIVATION@'
    set _envpack_glob = $?nonomatch
    set nonomatch
    foreach _envpack_script ( "$_envpack_root"/@ACTIVATE_HOOKS@/*.csh )
        if ( -f $_envpack_script:q && $_envpack_script:t:q != @OWN_HOOK@.csh ) source $_envpack_script:q
    end
    if ( ! $_envpack_glob ) unset nonomatch
endif
rehash
)csh";

const Shell csh_shell{
    .quote = quote_csh,
    .frame = csh_frame,
    .save = "    set _envpack_now = ''\n"
            "    if ( $?@NAME@ ) then\n"
            "        set _envpack_now = ${@NAME@:q} _envpack_old_@NAME@ = ${@NAME@:q}\n"
            "    endif\n",
    .restore = "    unsetenv @NAME@\n"
               "    if ( $?_envpack_old_@NAME@ ) then\n"
               "        setenv @NAME@ ${_envpack_old_@NAME@:q}\n"
               "    endif\n",
    .set = "    setenv @NAME@ @VALUE@\n",
    .set_default = "    if ( ! $?@NAME@ ) then\n"
                   "        setenv @NAME@ @VALUE@\n"
                   "    endif\n",
    .prepend = "    if ( \"x$_envpack_now\" != x ) set _envpack_now = :${_envpack_now:q}\n"
               "    setenv @NAME@ @VALUE@${_envpack_now:q}\n",
    .unset = "    unsetenv @NAME@\n",
};

std::string fill_template(std::string_view pattern, const Variables& values) {
    std::string result;
    bool is_key = false;
    for (const std::string& piece : split(pattern, '@')) {
        result += is_key ? values.at(piece) : piece;
        is_key = !is_key;
    }
    return result;
}

ScriptSteps steps_of(const Shell& shell, const Activation& activation) {
    ScriptSteps steps;
    const auto add = [&](std::string_view step, const std::string& name, const std::string& value) {
        const Variables values{
            {"NAME", name}, {"VALUE", shell.quote(value)}, {"OLD", "_ENVPACK_OLD_" + name}};
        steps.apply += fill_template(shell.save, values);
        steps.apply += fill_template(step, values);
        steps.restore += fill_template(shell.restore, values);
    };
    if (!activation.set.contains("PYTHONHOME")) {
        add(shell.unset, "PYTHONHOME", "");
    }
    for (const auto& [name, value] : activation.prepend) {
        add(shell.prepend, name, value);
    }
    for (const auto& [name, value] : activation.set) {
        add(shell.set, name, value);
    }
    for (const auto& [name, value] : activation.defaults) {
        add(shell.set_default, name, value);
    }
    return steps;
}

Variables frame_values(const Shell& shell, const std::string& prefix, const ScriptSteps& steps) {
    return {
        {"PREFIX", shell.quote(prefix)},
        {"STATE_FOLDER", std::string(state_folder)},
        {"JOURNAL", std::string(journal_file)},
        {"INSTALLER", installer_file()},
        {"AT", "@"},
        {"MOVED", "it was moved or copied from %s"},
        {"RELOCATE_THERE", fmt::format("go to the folder where it is now, and run: {} relocate --prefix .",
                                       path::to_native(installer_file()))},
        {"UNFINISHED", "a change to %s is at work, or did not finish"},
        {"FINISH", "wait for that install, update or relocation; if it was stopped, run it again"},
        {"APPLY", steps.apply},
        {"RESTORE", steps.restore},
    };
}

} // namespace envpack
