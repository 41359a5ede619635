#include "activate/modulefile.hpp"

#include "activate/activated.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "patchers/quote.hpp"
#include "platform/platform.hpp"

#include <array>

namespace envpack {
namespace {

/// The variables whose values differ for each user who loads the module.
constexpr std::array<std::string_view, 2> personal_variables{"HOME", "USER"};

/// What the module does to the variables. Unlike `Activation`, it may add to the end of a search path.
struct ModuleChanges {
    Variables prepend;
    Variables append;
    Variables set;
};

/// Stands for the value that a variable will have when the module is loaded. A script can make no such
/// folder.
std::string stand_in(std::string_view name) {
    return fmt::format("/dev/null/{}.envpack", name);
}

/// Runs the packages' activation scripts, and returns the variables that they leave.
Variables variables_after_scripts(const Activation& activation, const Variables& inherited) {
    const ProcessResult result = run_process(activated(activation, {"/usr/bin/env", "-0"}, inherited));
    if (!result.ok()) {
        throw Error(Exit::failure,
                    "cannot run the packages' activation scripts: the shell " + result.summary(5));
    }
    Variables found;
    for (const auto& assignment : words(result.out, nul)) {
        found.emplace(before(assignment, "="), after(assignment, "="));
    }
    return found;
}

bool belongs_in_module(const std::string& name, const std::string& value) {
    const bool is_shells_own = has({"_", "PWD", "OLDPWD", "SHLVL"}, name);
    const bool is_untouched = value == stand_in(name);
    return !is_shells_own && !is_untouched && is_variable_name(name);
}

/// The folders that were put around a search path.
struct AddedFolders {
    std::string in_front;
    std::string behind;
};

/// Nothing unless `new_value` is the list `old_value` with more elements.
std::optional<AddedFolders> folders_added(const std::string& old_value, const std::string& new_value) {
    const std::string old_list = ":" + old_value + ":";
    const std::string new_list = ":" + new_value + ":";
    if (new_list == old_list || !contains(new_list, old_list)) {
        return std::nullopt;
    }
    return AddedFolders{.in_front = std::string(trim(before(new_list, old_list), ":")),
                        .behind = std::string(trim(after(new_list, old_list), ":"))};
}

/// Runs the scripts twice: to learn which variables they set, and then what they do to a value that is there.
void add_changes_of_scripts(ModuleChanges& changes, const Activation& activation) {
    Variables inherited{{"PATH", "/usr/bin:/bin"}};
    for (const std::string_view name : personal_variables) {
        inherited.emplace(name, stand_in(name));
    }
    Variables first_run = variables_after_scripts(activation, inherited);
    std::erase_if(first_run, [](const auto& entry) { return !belongs_in_module(entry.first, entry.second); });
    for (const auto& [name, value] : activation.defaults) {
        if (first_run.contains(name) && first_run.at(name) == value) { // no script has changed it
            first_run.erase(name);
        }
    }

    for (const auto& [name, value] : first_run) {
        inherited.emplace(name, stand_in(name));
    }
    Variables second_run = variables_after_scripts(activation, inherited);

    for (const auto& [name, value] : first_run) {
        const std::string& old_value = inherited[name];
        const std::string& new_value = second_run[name];
        if (const auto added = folders_added(old_value, new_value)) {
            changes.prepend[name] = added->in_front;
            changes.append[name] = added->behind;
            continue;
        }
        if (contains(new_value, old_value) && !activation.set.contains(name)) {
            report::warn(fmt::format("the module sets {} outright, where {} keeps the user's own value", name,
                                     std::string(sh_activation)),
                         "set yours after `module load`");
        }
        changes.prepend.erase(name);
        changes.set[name] = value;
    }
}

/// A quoted word, in which the personal variables' stand-ins have become their values at the time of loading.
std::string tcl_value(std::string_view value) {
    std::string word = quote_tcl(value);
    for (const std::string_view name : personal_variables) {
        word = replace_all(word, stand_in(name), fmt::format("$env({})", name));
    }
    return word;
}

std::string module_header(const std::string& prefix, const std::string& name) {
    return fmt::format(R"(#%Module1.0
# Write this file again after an update or a move, with: {} modulefile --prefix {}
set prefix {}
module-whatis {}
if {{[module-info mode load] && (![file isdirectory "$prefix/{}"] || [file exists "$prefix/{}"])}} {{
    puts stderr "envpack: $prefix is not on this host, or a change to it is at work or did not finish"
    break
}}
)",
                       quote_sh_if_needed(path::join(prefix, installer_file())), quote_sh_if_needed(prefix),
                       quote_tcl(prefix), quote_tcl("The Python environment " + name), state_folder,
                       journal_file);
}

/// A line for each search path that gains folders.
std::string path_commands(std::string_view command, const Variables& search_paths) {
    std::string text;
    for (const auto& [variable, folders] : search_paths) {
        if (!folders.empty()) {
            text += fmt::format("{} {} {}\n", command, variable, tcl_value(folders));
        }
    }
    return text;
}

/// Unloading runs the same lines, and must then take back the module's own value, but not the user's.
std::string default_command(const std::string& variable, const std::string& value) {
    return fmt::format("if {{![info exists env({0})] || $env({0}) eq {1}}} {{\n    setenv {0} {1}\n}}\n",
                       variable, tcl_value(value));
}

} // namespace

std::string modulefile(const Activation& activation, const std::string& name) {
    ModuleChanges changes{.prepend = activation.prepend, .set = activation.set};
    if (has_activation_scripts(activation.prefix)) {
        add_changes_of_scripts(changes, activation);
    }
    std::string text = module_header(activation.prefix, name);
    if (!changes.set.contains("PYTHONHOME")) {
        text += "unsetenv PYTHONHOME\n";
    }
    text += path_commands("prepend-path", changes.prepend);
    text += path_commands("append-path", changes.append);
    for (const auto& [variable, value] : changes.set) {
        text += fmt::format("setenv {} {}\n", variable, tcl_value(value));
    }
    for (const auto& [variable, value] : activation.defaults) {
        if (!changes.set.contains(variable)) {
            text += default_command(variable, value);
        }
    }
    return text;
}

} // namespace envpack
