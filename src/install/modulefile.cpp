#include "install/modulefile.hpp"

#include "base/error.hpp"
#include "check/activated.hpp"
#include "patchers/quote.hpp"

namespace envpack {
namespace {

Environment variables_after(Command command) {
    const Outcome outcome = run_process(command);
    if (!outcome.ok()) {
        throw Error(Exit::failure,
                    "cannot run the packages' activation scripts: the shell " + outcome.summary(5));
    }
    Environment found;
    for (const auto& assignment : words(outcome.out, std::string_view("\0", 1))) {
        found.emplace(before(assignment, "="), after(assignment, "="));
    }
    return found;
}

Activation with_scripts_run(Activation activation) {
    const std::string system_path = "/usr/bin:/bin";
    const Command command = activated(activation, {"/usr/bin/env", "-0"}, {{"PATH", system_path}});
    for (const auto& [name, value] : variables_after(command)) {
        if (has({"_", "PWD", "OLDPWD", "SHLVL"}, name) || !is_variable_name(name)) {
            continue;
        }
        if (activation.prepend.contains(name) || (name.ends_with("PATH") && !activation.set.contains(name))) {
            Strings folders = words(value, ":");
            std::erase_if(folders, [&](const auto& folder) {
                return name == "PATH" && has(words(system_path, ":"), folder);
            });
            activation.prepend[name] = join(folders, ":");
        } else {
            activation.set[name] = value;
        }
    }
    return activation;
}

} // namespace

std::string modulefile(const Activation& activation, const std::string& name) {
    const Activation whole =
        has_activation_scripts(activation.prefix) ? with_scripts_run(activation) : activation;
    std::string text =
        fmt::format(R"(#%Module1.0
# Written by `envpack modulefile`. Write it again after an update or a move.
set prefix {}
module-whatis {}
if {{[module-info mode load] && (![file isdirectory "$prefix/.envpack"] || [file exists "$prefix/{}"])}} {{
    puts stderr "envpack: $prefix is not on this host, or a change to it did not finish"
    break
}}
)",
                    quote_tcl(whole.prefix), quote_tcl("The Python environment " + name), journal_file);
    text += whole.set.contains("PYTHONHOME") ? "" : "unsetenv PYTHONHOME\n";
    for (const auto& [variable, folders] : whole.prepend) {
        text += folders.empty() ? "" : fmt::format("prepend-path {} {}\n", variable, quote_tcl(folders));
    }
    for (const auto& [variable, value] : whole.set) {
        text += fmt::format("setenv {} {}\n", variable, quote_tcl(value));
    }
    return text;
}

} // namespace envpack
