#include "cli/manuals/manuals.hpp"
#include "patchers/quote.hpp"

#include <fmt/core.h>

namespace envpack::cli {
namespace {

// bash: one `case` on COMMAND:PREVIOUS_WORD:CURRENT_WORD, whose branches set `kind` or `words`.

constexpr std::string_view bash_script = R"sh({function}() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} words='' kind=''
    if [ "$COMP_CWORD" = 1 ]; then
        words='{commands} --help --version'
    else case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$current in
{branches}    esac fi
    if [ -n "$kind" ]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen "$kind" -- "$current")
    else
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    fi
}}
complete -F {function} {program}
)sh";

std::string bash_offer_words(const Strings& offered) {
    return "words=" + quote_sh(join(offered, " "));
}

std::string bash_offer(const OptionValue& value) {
    switch (value.completion) {
    case Completion::folders:
        return "kind=-d";
    case Completion::files:
        return "kind=-f";
    case Completion::choices:
    case Completion::nothing:
        break;
    }
    return bash_offer_words(value.choices);
}

std::string bash_branch(const std::string& pattern, const std::string& offer) {
    return fmt::format("        {}) {} ;;\n", pattern, offer);
}

/// For the word after an option that takes a value.
std::string bash_value_branches(const Command& command) {
    std::string branches;
    for (const Option& option : command.options) {
        if (option.is_positional() || option.takes == Takes::nothing) {
            continue;
        }
        Strings patterns;
        for (const auto& name : option.spellings()) {
            patterns.push_back(fmt::format("{}:{}:*", command.name, name));
        }
        branches += bash_branch(join(patterns, " | "), bash_offer(option.value));
    }
    return branches;
}

/// For any other word, which is an option's name or the positional argument.
std::string bash_other_branches(const Command& command) {
    Strings names;
    const Option* argument = nullptr;
    for (const Option& option : command.options) {
        if (option.is_positional()) {
            argument = &option;
        } else {
            names.push_back(option.long_name());
        }
    }
    names.emplace_back("--help");
    if (argument == nullptr) {
        return bash_branch(command.name + ":*", bash_offer_words(names));
    }
    return bash_branch(command.name + ":*:-*", bash_offer_words(names)) +
           bash_branch(command.name + ":*", bash_offer(argument->value));
}

// zsh: a call of `_arguments` for each command.

constexpr std::string_view zsh_script = R"sh(#compdef {program}
if (( CURRENT == 2 )); then
    local -a names=(
{commands}    )
    _describe command names
    return
fi
shift words
(( CURRENT-- ))
case $words[1] in
{branches}esac
)sh";

std::string zsh_action(const OptionValue& value) {
    switch (value.completion) {
    case Completion::folders:
        return "_files -/";
    case Completion::files:
        return "_files";
    case Completion::choices:
        return "(" + join(value.choices, " ") + ")";
    case Completion::nothing:
        break;
    }
    return " ";
}

/// What `_arguments` is told of an option: a spec for each of its spellings.
Strings zsh_specs(const Option& option) {
    std::string value;
    if (option.takes != Takes::nothing) {
        value = fmt::format(":{}:{}", option.value.name, zsh_action(option.value));
    }
    if (option.is_positional()) {
        return {option.takes == Takes::any ? "*" + value : value};
    }
    const std::string_view repeatable = option.takes == Takes::several ? "*" : "";
    const std::string help = replace_all(replace_all(option.help, ":", "\\:"), "]", "\\]");
    Strings specs;
    for (const auto& name : option.spellings()) {
        specs.push_back(fmt::format("{}{}[{}]{}", repeatable, name, help, value));
    }
    return specs;
}

std::string zsh_branch(const Command& command) {
    std::string branch = fmt::format("    {})\n        _arguments", command.name);
    for (const Option& option : command.options) {
        for (const auto& spec : zsh_specs(option)) {
            branch += " \\\n            " + quote_sh(spec);
        }
    }
    return branch + "\n        ;;\n";
}

// fish: a call of `complete` for each command and each option.

std::string fish_offer(const OptionValue& value) {
    switch (value.completion) {
    case Completion::folders:
        return " -a '(__fish_complete_directories)'";
    case Completion::files:
        return " -F";
    case Completion::choices:
        return " -a " + quote_fish(join(value.choices, " "));
    case Completion::nothing:
        break;
    }
    return "";
}

/// The arguments of `complete` that describe an option, each after a space.
std::string fish_arguments(const Option& option) {
    if (option.is_positional()) {
        return fish_offer(option.value);
    }
    std::string text;
    for (const auto& name : option.spellings()) {
        if (name.starts_with("--")) {
            text += " -l " + name.substr(2);
        } else {
            text += " -s " + name.substr(1);
        }
    }
    if (option.value.completion == Completion::files) {
        text += " -r"; // it needs a value
    } else if (option.takes != Takes::nothing) {
        text += " -x"; // it needs a value that is no file
    }
    return text + fish_offer(option.value) + " -d " + quote_fish(option.help);
}

} // namespace

std::string bash_completion(const Program& program) {
    Strings names;
    std::string value_branches;
    std::string other_branches;
    for (const Command& command : program.commands) {
        names.push_back(command.name);
        value_branches += bash_value_branches(command);
        other_branches += bash_other_branches(command);
    }
    const std::string function = "_" + replace_all(program.name, "-", "_");
    return fmt::format(bash_script, fmt::arg("function", function), fmt::arg("program", program.name),
                       fmt::arg("commands", join(names, " ")),
                       fmt::arg("branches", value_branches + other_branches));
}

std::string zsh_completion(const Program& program) {
    std::string commands;
    std::string branches;
    for (const Command& command : program.commands) {
        commands += fmt::format("        {}\n", quote_sh(command.name + ":" + command.summary));
        branches += zsh_branch(command);
    }
    return fmt::format(zsh_script, fmt::arg("program", program.name), fmt::arg("commands", commands),
                       fmt::arg("branches", branches));
}

std::string fish_completion(const Program& program) {
    std::string text = fmt::format("complete -c {} -f\n", program.name);
    for (const Command& command : program.commands) {
        text += fmt::format("complete -c {} -n __fish_use_subcommand -a {} -d {}\n", program.name,
                            command.name, quote_fish(command.summary));
        for (const Option& option : command.options) {
            text += fmt::format("complete -c {} -n '__fish_seen_subcommand_from {}'{}\n", program.name,
                                command.name, fish_arguments(option));
        }
    }
    return text;
}

} // namespace envpack::cli
