#include "activate/shells.hpp"

#include "patchers/quote.hpp"

namespace envpack {

// Old values are kept in exported variables, so that a child shell which activates again first undoes
// what it inherited. "x" and the value marks a variable that was set; "-" one that was not.
constexpr std::string_view sh_frame =
    R"sh(# Activate this environment with:  . @SH_ACTIVATION@     Leave it with:  deactivate
_envpack_prefix=@PREFIX@
_envpack_self=${BASH_SOURCE-}
[ -z "${ZSH_VERSION-}" ] || eval '_envpack_self=${(%):-%x}'
if [ -n "$_envpack_self" ] && [ -f "$_envpack_self" ] && [ ! "$_envpack_self" -ef "$_envpack_prefix/@SH_ACTIVATION@" ]; then
    _envpack_self=copied
fi
if [ "$_envpack_self" = copied ] || [ ! -d "$_envpack_prefix/@STATE_FOLDER@" ] || [ -e "$_envpack_prefix/@JOURNAL@" ]; then
    printf 'envpack: cannot activate: @REFUSAL@\n' "$_envpack_prefix" >&2
    printf 'hint: @REMEDY@\n' >&2
    unset _envpack_self
    unset _envpack_prefix
    return 1
fi

unset _envpack_self
# Sources the packages' scripts in folder $1, in name order or, with a second argument, in reverse.
_envpack_source() {
    [ -d "$1" ] || return 0
    [ -z "${ZSH_VERSION-}" ] || setopt local_options null_glob
    _envpack_options=$-
    _envpack_folder=$1 _envpack_reverse=${2-}
    set --
    for _envpack_script in "$_envpack_folder"/*.sh; do
        if [ -n "$_envpack_reverse" ]; then set -- "$_envpack_script" "${@AT@}"; else set -- "${@AT@}" "$_envpack_script"; fi
    done
    set +eu
    for _envpack_script do
        [ ! -f "$_envpack_script" ] || . "$_envpack_script"
    done
    case $_envpack_options in *e*) set -e ;; esac
    case $_envpack_options in *u*) set -u ;; esac
    unset _envpack_options _envpack_folder _envpack_reverse _envpack_script
}

if [ -n "${_ENVPACK_ACTIVE-}" ] && [ "$(command -v deactivate)" = deactivate ]; then deactivate keep; fi

deactivate() {
    _envpack_source "$_ENVPACK_ACTIVE/@DEACTIVATE_HOOKS@" reverse
@RESTORE@    if [ -n "${_envpack_prompt+x}" ]; then PS1=$_envpack_prompt; fi
    unset _ENVPACK_ACTIVE _envpack_prompt
    hash -r 2>/dev/null || true
    if [ "${1-}" != keep ]; then unset -f deactivate _envpack_source; fi
}

if [ "${_ENVPACK_ACTIVE-}" = "$_envpack_prefix" ]; then deactivate keep; fi
@APPLY@export _ENVPACK_ACTIVE="$_envpack_prefix"
if [ -n "${PS1-}" ]; then
    _envpack_prompt=$PS1
    PS1="($CONDA_DEFAULT_ENV) $PS1"
fi
unset _envpack_prefix
_envpack_source "$_ENVPACK_ACTIVE/@ACTIVATE_HOOKS@"
hash -r 2>/dev/null || true
)sh";

const Shell sh_shell{
    .quote = quote_sh,
    .frame = sh_frame,
    .save = "if [ -n \"${@NAME@+x}\" ]; then export _ENVPACK_OLD_@NAME@=\"x$@NAME@\"; else export "
            "_ENVPACK_OLD_@NAME@=-; fi\n",
    .restore = "    case ${_ENVPACK_OLD_@NAME@-} in x*) export @NAME@=\"${_ENVPACK_OLD_@NAME@#x}\" ;; "
               "-) unset @NAME@ ;; esac\n"
               "    unset _ENVPACK_OLD_@NAME@\n",
    .set = "export @NAME@=@VALUE@\n",
    .prepend = "export @NAME@=@VALUE@\"${@NAME@:+:$@NAME@}\"\n",
    .unset = "unset @NAME@\n",
};

constexpr std::string_view fish_frame =
    R"fish(# Activate this environment with:  source @FISH_ACTIVATION@     Leave it with:  deactivate
set -l prefix @PREFIX@
set -l own (builtin realpath $prefix/@FISH_ACTIVATION@ 2>/dev/null)
if test (builtin realpath (status filename)) != "$own"; or test -e $prefix/@JOURNAL@
    printf 'envpack: cannot activate: @REFUSAL@\n' $prefix >&2
    printf 'hint: @REMEDY@\n' >&2
    return 1
end
if set -q _ENVPACK_ACTIVE; and functions -q deactivate
    deactivate keep
end

function deactivate
    set -l scripts $_ENVPACK_ACTIVE/@DEACTIVATE_HOOKS@/*.fish
    for script in $scripts[-1..1]
        source $script
    end
@RESTORE@    set -e _ENVPACK_ACTIVE
    test "$argv" = keep; or functions -e deactivate
end

if test "$_ENVPACK_ACTIVE" = $prefix
    deactivate keep
end
@APPLY@set -gx _ENVPACK_ACTIVE $prefix
for script in $prefix/@ACTIVATE_HOOKS@/*.fish
    source $script
end
true
)fish";

const Shell fish_shell{
    .quote = quote_fish,
    .frame = fish_frame,
    .save = "if set -q @NAME@; set -gx _ENVPACK_OLD_@NAME@ \"x$@NAME@\"; else; set -gx _ENVPACK_OLD_@NAME@ "
            "-; end\n",
    .restore = "    switch \"$_ENVPACK_OLD_@NAME@\"; case 'x*'; set -gx @NAME@ (string sub -s 2 -- "
               "\"$_ENVPACK_OLD_@NAME@\" | string collect -a); case -; set -e @NAME@; end\n"
               "    set -e _ENVPACK_OLD_@NAME@\n",
    .set = "set -gx @NAME@ @VALUE@\n",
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
        if ( -f $_envpack_script:q ) source $_envpack_script:q
    end
@RESTORE@    unset _envpack_*
    unalias deactivate
else
    if ( $?_envpack_root ) then
        deactivate
    endif
    set _envpack_root = @PREFIX@
    if ( ! -d $_envpack_root:q/@STATE_FOLDER@ || -e $_envpack_root:q/@JOURNAL@ ) then
        printf 'envpack: cannot activate: @REFUSAL@\n' $_envpack_root:q
        printf 'hint: @REMEDY@\n'
        unset _envpack_root
        exit 1
    endif
@APPLY@    alias deactivate 'set _envpack_leaving; source $_envpack_root:q/@CSH_ACTIVATION@'
    set _envpack_glob = $?nonomatch
    set nonomatch
    foreach _envpack_script ( "$_envpack_root"/@ACTIVATE_HOOKS@/*.csh )
        if ( -f $_envpack_script:q ) source $_envpack_script:q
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
    .prepend = "    if ( \"x$_envpack_now\" != x ) set _envpack_now = :${_envpack_now:q}\n"
               "    setenv @NAME@ @VALUE@${_envpack_now:q}\n",
    .unset = "    unsetenv @NAME@\n",
};

} // namespace envpack
