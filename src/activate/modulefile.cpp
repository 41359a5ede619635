#include "activate/modulefile.hpp"

#include "activate/activated.hpp"
#include "base/error.hpp"
#include "base/report.hpp"
#include "patchers/quote.hpp"

namespace envpack {
namespace {

Variables variables_after(const Command& command) {
    const ProcessResult outcome = run_process(command);
    if (!outcome.ok()) {
        throw Error(Exit::failure,
                    "cannot run the packages' activation scripts: the shell " + outcome.summary(5));
    }
    Variables found;
    for (const auto& assignment : words(outcome.out, std::string_view("\0", 1))) {
        found.emplace(before(assignment, "="), after(assignment, "="));
    }
    return found;
}

/// Stands for the value that a variable will have when the module is loaded. A script can make no such
/// folder.
std::string stand_in(std::string_view name) {
    return fmt::format("/dev/null/{}.envpack", name);
}

constexpr std::array<std::string_view, 2> personal{"HOME", "USER"};

std::string tcl_value(std::string_view value) {
    std::string word = quote_tcl(value);
    for (const std::string_view name : personal) {
        word = replace_all(word, stand_in(name), fmt::format("$env({})", name));
    }
    return word;
}

/// Runs the scripts twice: to learn which variables they set, and then what they do to a value that is there.
void add_scripts_work(Activation& activation, Variables& appended) {
    const Activation plain = activation;
    const auto run = [&](const Variables& inherited) {
        return variables_after(activated(plain, {"/usr/bin/env", "-0"}, inherited));
    };
    Variables inherited{{"PATH", "/usr/bin:/bin"}};
    for (const std::string_view name : personal) {
        inherited.emplace(name, stand_in(name));
    }
    Variables fresh = run(inherited);
    std::erase_if(fresh, [](const auto& entry) {
        return has({"_", "PWD", "OLDPWD", "SHLVL"}, entry.first) || !is_variable_name(entry.first) ||
               entry.second == stand_in(entry.first);
    });
    for (const auto& entry : fresh) {
        inherited.emplace(entry.first, stand_in(entry.first));
    }
    Variables extended = run(inherited);
    for (const auto& [name, value] : fresh) {
        const std::string old = ":" + inherited[name] + ":";
        if (const std::string list = ":" + extended[name] + ":"; list != old && contains(list, old)) {
            activation.prepend[name] = trim(before(list, old), ":");
            appended[name] = trim(after(list, old), ":");
            continue;
        }
        if (contains(extended[name], inherited[name]) && !plain.set.contains(name)) {
            report::warn(
                fmt::format("the module sets {} outright, where bin/activate keeps the user's own value",
                            name),
                "set yours after `module load`");
        }
        activation.prepend.erase(name);
        activation.set[name] = value;
    }
}

} // namespace

std::string modulefile(const Activation& activation, const std::string& name) {
    Activation whole = activation;
    Variables appended;
    if (has_activation_scripts(activation.prefix)) {
        add_scripts_work(whole, appended);
    }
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
    for (const auto& [verb, lists] : {std::pair("prepend", &whole.prepend), {"append", &appended}}) {
        for (const auto& [variable, folders] : *lists) {
            text += folders.empty() ? "" : fmt::format("{}-path {} {}\n", verb, variable, tcl_value(folders));
        }
    }
    for (const auto& [variable, value] : whole.set) {
        text += fmt::format("setenv {} {}\n", variable, tcl_value(value));
    }
    return text;
}

} // namespace envpack
