#include "audit/finding.hpp"
#include "cli/manuals/manuals.hpp"
#include "patchers/quote.hpp"

#include <fmt/core.h>

namespace envpack::cli {
namespace {

/// What may follow an option, going by its value's name.
struct Values {
    explicit Values(const Option& option)
        : folders(option.value_name == "DIR"),
          files(has({"FILE", "KEY", "PUBKEY", "OLD", "CMD"}, option.value_name)),
          choices(option.value_name == "CHECK"       ? join(refusal_names(), " ")
                  : contains(option.value_name, "|") ? replace_all(option.value_name, "|", " ")
                                                     : "") {}

    bool folders;
    bool files;
    std::string choices;
};

std::string function_name(const Program& program) {
    return "_" + replace_all(program.name, "-", "_");
}

std::string bash_reply(const Values& values) {
    return values.folders ? "kind=-d" : values.files ? "kind=-f" : "words=" + quote_sh(values.choices);
}

std::string zsh_specs(const Option& option) {
    const Values values(option);
    const std::string action = fmt::format(":{}:{}", option.value_name,
                                           values.folders           ? "_files -/"
                                           : values.files           ? "_files"
                                           : values.choices.empty() ? " "
                                                                    : "(" + values.choices + ")");
    if (option.is_positional()) {
        return " \\\n            " + quote_sh((option.takes == Takes::any ? "*" : "") + action);
    }
    const std::string help = replace_all(replace_all(option.help, ":", "\\:"), "]", "\\]");
    std::string specs;
    for (const auto& name : split(option.names, ',')) {
        specs += " \\\n            " +
                 quote_sh(fmt::format("{}{}[{}]{}", option.takes == Takes::several ? "*" : "", name, help,
                                      option.takes == Takes::nothing ? "" : action));
    }
    return specs;
}

} // namespace

std::string bash_completion(const Program& program) {
    Strings names;
    std::string values;
    std::string rest;
    for (const Command& command : program.commands) {
        names.push_back(command.name);
        Strings flags;
        std::string positional;
        for (const Option& option : command.options) {
            if (option.is_positional()) {
                positional = fmt::format("        {}:*) {} ;;\n", command.name, bash_reply(Values(option)));
                continue;
            }
            flags.push_back(split(option.names, ',').back());
            if (option.takes != Takes::nothing) {
                values += fmt::format("        {}:{}:*) {} ;;\n", command.name,
                                      replace_all(option.names, ",", ":* | " + command.name + ":"),
                                      bash_reply(Values(option)));
            }
        }
        const std::string all = "words=" + quote_sh(join(flags, " ") + " --help");
        rest += positional.empty() ? fmt::format("        {}:*) {} ;;\n", command.name, all)
                                   : fmt::format("        {}:*:-*) {} ;;\n{}", command.name, all, positional);
    }
    return fmt::format(R"sh({0}() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} words='' kind=''
    if [ "$COMP_CWORD" = 1 ]; then
        words='{1} --help --version'
    else case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$current in
{2}{3}    esac fi
    if [ -n "$kind" ]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen "$kind" -- "$current")
    else
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    fi
}}
complete -F {0} {4}
)sh",
                       function_name(program), join(names, " "), values, rest, program.name);
}

std::string zsh_completion(const Program& program) {
    std::string commands;
    std::string cases;
    for (const Command& command : program.commands) {
        commands += fmt::format("        {}\n", quote_sh(command.name + ":" + command.summary));
        cases += fmt::format("    {})\n        _arguments", command.name);
        for (const Option& option : command.options) {
            cases += zsh_specs(option);
        }
        cases += "\n        ;;\n";
    }
    return fmt::format("#compdef {}\nif (( CURRENT == 2 )); then\n    local -a names=(\n{}    )\n"
                       "    _describe command names\n    return\nfi\nshift words\n(( CURRENT-- ))\ncase "
                       "$words[1] in\n{}esac\n",
                       program.name, commands, cases);
}

std::string fish_completion(const Program& program) {
    std::string text = fmt::format("complete -c {} -f\n", program.name);
    for (const Command& command : program.commands) {
        text += fmt::format("complete -c {} -n __fish_use_subcommand -a {} -d {}\n", program.name,
                            command.name, quote_fish(command.summary));
        for (const Option& option : command.options) {
            const Values values(option);
            text +=
                fmt::format("complete -c {} -n '__fish_seen_subcommand_from {}'", program.name, command.name);
            for (const auto& name : option.is_positional() ? Strings() : split(option.names, ',')) {
                text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
            }
            text += option.is_positional() || option.takes == Takes::nothing ? ""
                    : values.files                                           ? " -r"
                                                                             : " -x";
            text += values.folders           ? " -a '(__fish_complete_directories)'"
                    : values.files           ? " -F"
                    : values.choices.empty() ? ""
                                             : " -a " + quote_fish(values.choices);
            text += option.is_positional() ? "\n" : fmt::format(" -d {}\n", quote_fish(option.help));
        }
    }
    return text;
}

} // namespace envpack::cli
