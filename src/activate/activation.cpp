#include "activate/activation.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "patchers/quote.hpp"

#include <fmt/core.h>

namespace envpack {
namespace {

/// How one shell says each step. In a step, @NAME@ is a variable's name and @VALUE@ a quoted word.
struct Dialect {
    std::string (*quote)(std::string_view);
    std::string_view frame; ///< the script, around @RESTORE@ and @APPLY@
    std::string_view save;
    std::string_view restore;
    std::string_view set;
    std::string_view prepend;
    std::string_view unset;
};

/// Replaces each @KEY@ in one pass, so that no value is ever read as a key.
std::string fill(std::string_view pattern, const Variables& values) {
    std::string result;
    const Strings pieces = split(pattern, '@');
    for (size_t i = 0; i < pieces.size(); ++i) {
        result += i % 2 == 0 ? pieces[i] : values.at(pieces[i]);
    }
    return result;
}

std::string script(const Dialect& shell, const Activation& activation) {
    std::string apply;
    std::string restore;
    const auto change = [&](std::string_view step, const std::string& name, const std::string& value) {
        const Variables values{{"NAME", name}, {"VALUE", shell.quote(value)}};
        apply += fill(shell.save, values) + fill(step, values);
        restore += fill(shell.restore, values);
    };
    if (!activation.set.contains("PYTHONHOME")) {
        change(shell.unset, "PYTHONHOME", "");
    }
    for (const auto& [name, value] : activation.prepend) {
        change(shell.prepend, name, value);
    }
    for (const auto& [name, value] : activation.set) {
        change(shell.set, name, value);
    }
    return fill(
        shell.frame,
        {{"PREFIX", shell.quote(activation.prefix)},
         {"JOURNAL", std::string(journal_file)},
         {"AT", "@"},
         {"REFUSAL", "it was moved or copied from %s, or a change to it did not finish"},
         {"REMEDY", "run .envpack/envpack-offline relocate --prefix DIR, or the unfinished command again"},
         {"APPLY", apply},
         {"RESTORE", restore}});
}

// Old values are kept in exported variables, so that a child shell which activates again first undoes
// what it inherited. "x" and the value marks a variable that was set; "-" one that was not.
constexpr Dialect sh{quote_sh,
                     R"sh(# Activate this environment with:  . bin/activate     Leave it with:  deactivate
_envpack_prefix=@PREFIX@
_envpack_self=${BASH_SOURCE-}
[ -z "${ZSH_VERSION-}" ] || eval '_envpack_self=${(%):-%x}'
if [ -n "$_envpack_self" ] && [ -f "$_envpack_self" ] && [ ! "$_envpack_self" -ef "$_envpack_prefix/bin/activate" ]; then
    _envpack_self=copied
fi
if [ "$_envpack_self" = copied ] || [ ! -d "$_envpack_prefix/.envpack" ] || [ -e "$_envpack_prefix/@JOURNAL@" ]; then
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
    _envpack_source "$_ENVPACK_ACTIVE/etc/conda/deactivate.d" reverse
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
_envpack_source "$_ENVPACK_ACTIVE/etc/conda/activate.d"
hash -r 2>/dev/null || true
)sh",
                     "if [ -n \"${@NAME@+x}\" ]; then export _ENVPACK_OLD_@NAME@=\"x$@NAME@\"; else export "
                     "_ENVPACK_OLD_@NAME@=-; fi\n",
                     "    case ${_ENVPACK_OLD_@NAME@-} in x*) export @NAME@=\"${_ENVPACK_OLD_@NAME@#x}\" ;; "
                     "-) unset @NAME@ ;; esac\n"
                     "    unset _ENVPACK_OLD_@NAME@\n",
                     "export @NAME@=@VALUE@\n",
                     "export @NAME@=@VALUE@\"${@NAME@:+:$@NAME@}\"\n",
                     "unset @NAME@\n"};

constexpr Dialect fish{
    quote_fish,
    R"fish(# Activate this environment with:  source bin/activate.fish     Leave it with:  deactivate
set -l prefix @PREFIX@
set -l own (builtin realpath $prefix/bin/activate.fish 2>/dev/null)
if test (builtin realpath (status filename)) != "$own"; or test -e $prefix/@JOURNAL@
    printf 'envpack: cannot activate: @REFUSAL@\n' $prefix >&2
    printf 'hint: @REMEDY@\n' >&2
    return 1
end
if set -q _ENVPACK_ACTIVE; and functions -q deactivate
    deactivate keep
end

function deactivate
    set -l scripts $_ENVPACK_ACTIVE/etc/conda/deactivate.d/*.fish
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
for script in $prefix/etc/conda/activate.d/*.fish
    source $script
end
true
)fish",
    "if set -q @NAME@; set -gx _ENVPACK_OLD_@NAME@ \"x$@NAME@\"; else; set -gx _ENVPACK_OLD_@NAME@ -; end\n",
    "    switch \"$_ENVPACK_OLD_@NAME@\"; case 'x*'; set -gx @NAME@ (string sub -s 2 -- "
    "\"$_ENVPACK_OLD_@NAME@\" | string collect -a); case -; set -e @NAME@; end\n"
    "    set -e _ENVPACK_OLD_@NAME@\n",
    "set -gx @NAME@ @VALUE@\n",
    "if test -n \"$@NAME@\"; set -gx @NAME@ @VALUE@ $@NAME@; else; set -gx @NAME@ @VALUE@; end\n",
    "set -e @NAME@\n"};

// csh has no functions: `deactivate` is an alias that sources this file again.
constexpr Dialect csh{
    quote_csh,
    R"csh(# Activate this environment with:  source bin/activate.csh     Leave it with:  deactivate
if ( $?_envpack_leaving ) then
    set _envpack_scripts = ()
    set _envpack_glob = $?nonomatch
    set nonomatch
    foreach _envpack_script ( "$_envpack_root"/etc/conda/deactivate.d/*.csh )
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
    if ( ! -d $_envpack_root:q/.envpack || -e $_envpack_root:q/@JOURNAL@ ) then
        printf 'envpack: cannot activate: @REFUSAL@\n' $_envpack_root:q
        printf 'hint: @REMEDY@\n'
        unset _envpack_root
        exit 1
    endif
@APPLY@    alias deactivate 'set _envpack_leaving; source $_envpack_root:q/bin/activate.csh'
    set _envpack_glob = $?nonomatch
    set nonomatch
    foreach _envpack_script ( "$_envpack_root"/etc/conda/activate.d/*.csh )
        if ( -f $_envpack_script:q ) source $_envpack_script:q
    end
    if ( ! $_envpack_glob ) unset nonomatch
endif
rehash
)csh",
    "    set _envpack_now = ''\n"
    "    if ( $?@NAME@ ) then\n"
    "        set _envpack_now = ${@NAME@:q} _envpack_old_@NAME@ = ${@NAME@:q}\n"
    "    endif\n",
    "    unsetenv @NAME@\n"
    "    if ( $?_envpack_old_@NAME@ ) then\n"
    "        setenv @NAME@ ${_envpack_old_@NAME@:q}\n"
    "    endif\n",
    "    setenv @NAME@ @VALUE@\n",
    "    if ( \"x$_envpack_now\" != x ) set _envpack_now = :${_envpack_now:q}\n"
    "    setenv @NAME@ @VALUE@${_envpack_now:q}\n",
    "    unsetenv @NAME@\n"};

} // namespace

Activation make_activation(const std::string& prefix, const std::string& name, const Variables& variables,
                           const Layout& layout) {
    Activation activation{prefix,
                          {{"PATH", path::join(prefix, layout.programs)},
                           {"LD_LIBRARY_PATH", path::join(prefix, layout.library_links)}},
                          {{"CONDA_PREFIX", prefix}, {"CONDA_DEFAULT_ENV", name}, {"PYTHONNOUSERSITE", "1"}}};
    for (const auto& [key, pattern] : variables) {
        std::string value = replace_all(pattern, "{prefix}", prefix);
        if (const auto search = activation.prepend.find(key); search != activation.prepend.end()) {
            Strings folders = words(value, ":");
            // People write "/opt/x:$PATH" by habit; the inherited value follows anyway.
            std::erase_if(folders, [&](const auto& folder) { return trim(folder, "${}") == search->first; });
            add_unique(folders, search->second);
            search->second = join(folders, ":");
        } else if (is_variable_name(key)) {
            activation.set[key] = std::move(value);
        }
    }
    return activation;
}

bool is_variable_name(std::string_view name) {
    return !name.empty() && (name[0] < '0' || name[0] > '9') && percent_encode(name, "_") == name;
}

std::string sh_activation_script(const Activation& activation) {
    return script(sh, activation);
}

std::string fish_activation_script(const Activation& activation) {
    return script(fish, activation);
}

std::string csh_activation_script(const Activation& activation) {
    return script(csh, activation);
}

} // namespace envpack
