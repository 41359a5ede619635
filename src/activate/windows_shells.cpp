#include "activate/windows_shells.hpp"

#include "activate/shells.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "patchers/quote.hpp"
#include "platform/platform.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

// The installer knows whether the prefix was moved or is unfinished, and says so. Packages' scripts are found
// from within their folder, since Wine's cmd does not expand a quoted pattern. A quote in PATH would end
// those that keep its & text.
constexpr std::string_view cmd_frame = R"bat(@AT@echo off
rem Activate this environment with:  call @ACTIVATION@     Leave it with:  deactivate
for %%f in ("%~dp0..") do set "_ENVPACK_PREFIX=%%~ff"
"%_ENVPACK_PREFIX%\@INSTALLER@" run --prefix "%_ENVPACK_PREFIX%\." -- "%ComSpec%" /d /c exit 0
if errorlevel 1 goto refused
@GUARD@if defined _ENVPACK_ACTIVE call "%_ENVPACK_ACTIVE%\@DEACTIVATION@"
set "_ENVPACK_ACTIVE=%_ENVPACK_PREFIX%"
set "_ENVPACK_PREFIX="
if defined PATH set "PATH=%PATH:"=%"
@APPLY@if not defined PROMPT set "PROMPT=$P$G"
set "_ENVPACK_OLD_PROMPT=x%PROMPT%"
set "PROMPT=(%CONDA_DEFAULT_ENV%) %PROMPT%"
if not exist "%_ENVPACK_ACTIVE%\@ACTIVATE_HOOKS@" exit /b 0
pushd "%_ENVPACK_ACTIVE%\@ACTIVATE_HOOKS@"
for %%f in (*.bat) do call "%%~ff"
popd
exit /b 0
:refused
set "_ENVPACK_PREFIX="
exit /b 1
)bat";

constexpr std::string_view delayed_expansion_guard =
    R"bat(if "!_ENVPACK_PREFIX!"=="%_ENVPACK_PREFIX%" echo envpack: cannot activate: delayed expansion is on, and would change a value with an exclamation mark 1>&2
if "!_ENVPACK_PREFIX!"=="%_ENVPACK_PREFIX%" goto refused
)bat";

constexpr std::string_view cmd_leaving_frame = R"bat(@AT@echo off
if not defined _ENVPACK_ACTIVE exit /b 0
if not exist "%_ENVPACK_ACTIVE%\@DEACTIVATE_HOOKS@" goto restore
pushd "%_ENVPACK_ACTIVE%\@DEACTIVATE_HOOKS@"
for %%f in (*.bat) do call "%%~ff"
popd
:restore
@RESTORE@if defined _ENVPACK_OLD_PROMPT set "PROMPT=%_ENVPACK_OLD_PROMPT:~1%"
set "_ENVPACK_OLD_PROMPT="
set "_ENVPACK_ACTIVE="
exit /b 0
)bat";

/// A value has the prefix as this, which no other can hold.
constexpr std::string_view prefix_mark = "\n";

/// For the inside of `set "NAME=..."`.
std::string in_batch_quotes(std::string_view text) {
    return replace_all(replace_all(text, "%", "%%"), prefix_mark, "%_ENVPACK_ACTIVE%");
}

// Windows has no empty variable, so "x" alone marks one that was not set.
const Shell cmd_shell{
    .quote = in_batch_quotes,
    .frame = cmd_frame,
    .save = "set \"@OLD@=x%@NAME@%\"\n",
    .restore = "if defined @OLD@ set \"@NAME@=%@OLD@:~1%\"\nset \"@OLD@=\"\n",
    .set = "set \"@NAME@=@VALUE@\"\n",
    .set_default = "if not defined @NAME@ set \"@NAME@=@VALUE@\"\n",
    .prepend = "set \"@NAME@=@VALUE@;%@NAME@%\"\n",
    .unset = "set \"@NAME@=\"\n",
};

constexpr std::string_view powershell_frame =
    R"ps1(# Activate this environment with:  & @ACTIVATION@     Leave it with:  deactivate
& {
    param($prefix, $here)
    if (-not (Test-Path -LiteralPath $prefix) -or (Convert-Path -LiteralPath $prefix) -ne $here) {
        throw "envpack: cannot activate: it was moved or copied from $prefix`nhint: @RELOCATE_THERE@"
    }
    if (Test-Path -LiteralPath (Join-Path $prefix '@JOURNAL@')) {
        throw "envpack: cannot activate: a change to $prefix is at work, or did not finish`nhint: @FINISH@"
    }
} @PREFIX@ (Convert-Path -LiteralPath (Split-Path -Parent $PSScriptRoot))

if ($env:_ENVPACK_ACTIVE -and (Test-Path Function:deactivate)) { deactivate }

function global:_envpack_scripts($folder) {
    $folder = Join-Path $env:_ENVPACK_ACTIVE $folder
    if (Test-Path -LiteralPath $folder) { Get-ChildItem -LiteralPath $folder -Filter *.ps1 | Sort-Object Name }
}

function global:deactivate([switch]$Keep) {
    _envpack_scripts '@DEACTIVATE_HOOKS@' | Sort-Object Name -Descending | ForEach-Object { . $_.FullName }
@RESTORE@    $env:_ENVPACK_ACTIVE = $null
    if (Test-Path Function:_envpack_prompt) {
        $function:global:prompt = $function:_envpack_prompt
        Remove-Item Function:_envpack_prompt
    }
    if (-not $Keep) { Remove-Item Function:deactivate, Function:_envpack_scripts }
}

if ($env:_ENVPACK_ACTIVE -eq @PREFIX@) { deactivate -Keep }
@APPLY@$env:_ENVPACK_ACTIVE = @PREFIX@
$function:global:_envpack_prompt = $function:prompt
function global:prompt { "($env:CONDA_DEFAULT_ENV) " + (_envpack_prompt) }
_envpack_scripts '@ACTIVATE_HOOKS@' | ForEach-Object { . $_.FullName }
)ps1";

const Shell powershell{
    .quote = quote_powershell,
    .frame = powershell_frame,
    .save = "$env:@OLD@ = 'x' + $env:@NAME@\n",
    .restore = "    if ($env:@OLD@ -eq 'x') { $env:@NAME@ = $null } elseif ($env:@OLD@) { $env:@NAME@ = "
               "$env:@OLD@.Substring(1) }\n"
               "    $env:@OLD@ = $null\n",
    .set = "$env:@NAME@ = @VALUE@\n",
    .set_default = "if (-not $env:@NAME@) { $env:@NAME@ = @VALUE@ }\n",
    .prepend = "$env:@NAME@ = @VALUE@ + ';' + $env:@NAME@\n",
    .unset = "$env:@NAME@ = $null\n",
};

/// With `prefix_mark` for the prefix, and without the values that a batch file cannot hold.
Activation for_batch_file(Activation activation) {
    const std::string prefix = path::to_native(activation.prefix);
    if (!is_ascii(activation.set.at("CONDA_DEFAULT_ENV"))) {
        activation.set["CONDA_DEFAULT_ENV"] = prefix; // as conda has it for an environment with no name
    }
    for (Variables* variables : {&activation.prepend, &activation.set, &activation.defaults}) {
        std::erase_if(*variables, [&](const auto& entry) {
            const std::string objection = batch_objection_to(replace_all(entry.second, prefix, ""));
            if (!objection.empty()) {
                report::warn(
                    fmt::format("{} does not set {}, whose value {}", cmd_activation, entry.first, objection),
                    fmt::format("`run` and {} set it", powershell_activation));
            }
            return !objection.empty();
        });
        for (auto& [name, value] : *variables) {
            value = replace_all(value, prefix, prefix_mark);
        }
    }
    return activation;
}

std::string batch_file(std::string_view frame, const Activation& activation) {
    const ScriptSteps steps = steps_of(cmd_shell, for_batch_file(activation));
    const Variables values{
        {"AT", "@"},
        {"APPLY", steps.apply},
        {"RESTORE", steps.restore},
        {"GUARD", contains(steps.apply, '!') ? std::string(delayed_expansion_guard) : ""},
        {"INSTALLER", path::to_native(installer_file())},
        {"ACTIVATION", path::to_native(cmd_activation)},
        {"DEACTIVATION", path::to_native(cmd_deactivation)},
        {"ACTIVATE_HOOKS", path::to_native(activate_hooks_folder)},
        {"DEACTIVATE_HOOKS", path::to_native(deactivate_hooks_folder)},
    };
    return replace_all(fill_template(frame, values), "\n", "\r\n");
}

} // namespace

std::string batch_objection_to(std::string_view text) {
    if (!is_ascii(text)) {
        return "has letters beyond ASCII, which cmd reads by whatever code page its window has";
    }
    if (contains(text, '"') || std::ranges::any_of(text, [](char letter) { return letter < ' '; })) {
        return "has a quote or a control character, after which cmd would run the rest as a command";
    }
    return {};
}

std::string cmd_activation_script(const Activation& activation) {
    return batch_file(cmd_frame, activation);
}

std::string cmd_deactivation_script(const Activation& activation) {
    return batch_file(cmd_leaving_frame, activation);
}

std::string powershell_activation_script(const Activation& activation) {
    constexpr std::string_view byte_order_mark =
        "\xEF\xBB\xBF"; // without it, PowerShell 5 takes the code page
    Variables values =
        frame_values(powershell, path::to_native(activation.prefix), steps_of(powershell, activation));
    values.insert({{"ACTIVATION", path::to_native(powershell_activation)},
                   {"ACTIVATE_HOOKS", std::string(activate_hooks_folder)},
                   {"DEACTIVATE_HOOKS", std::string(deactivate_hooks_folder)}});
    return std::string(byte_order_mark) + fill_template(powershell.frame, values);
}

} // namespace envpack
