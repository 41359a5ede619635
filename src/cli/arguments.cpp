#include "cli/arguments.hpp"

#include "base/path.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace envpack::cli {
namespace {

/// An option that the parser knows, and where the parser keeps its values.
struct ParserOption {
    std::string long_name;
    const CLI::Option* parsed;
    bool takes_paths = false;
};

CLI::Option* add_option(CLI::App& app, const Option& option) {
    if (option.takes == Takes::nothing) {
        return app.add_flag(option.names)->description(option.help);
    }
    CLI::Option* added = app.add_option(option.names)->description(option.help)->type_name(option.value.name);
    added->required(option.takes == Takes::required);
    if (option.takes == Takes::several) {
        added->take_all();
    } else if (option.takes == Takes::any) {
        constexpr int unlimited = -1;
        const int fewest = option.is_positional() ? 1 : 0;
        added->expected(fewest, unlimited)->allow_extra_args()->take_all();
    }
    return added;
}

void add_options(CLI::App& app, const Options& options, std::vector<ParserOption>& added) {
    for (const Option& option : options) {
        const CLI::Option* parsed = add_option(app, option);
        added.push_back(
            {.long_name = option.long_name(), .parsed = parsed, .takes_paths = option.takes_paths()});
    }
}

/// Returns the options of the program, and then those of every command.
std::vector<ParserOption> describe_program(CLI::App& app, const std::vector<Command>& commands) {
    const std::string& program = app.get_name();
    app.footer("Example:" + indented(program_example));
    app.require_subcommand(1);
    app.set_version_flag("--version", program + " " ENVPACK_VERSION);
    std::vector<ParserOption> options;
    add_options(app, common_options(), options);
    for (const Command& command : commands) {
        CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
        subcommand.footer(fmt::format("Example:\n  {} {} {}", program, command.name, command.example));
        add_options(subcommand, command.options, options);
        add_options(subcommand, common_options(), options);
    }
    return options;
}

std::string help_hint(const CLI::App& app) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (chosen.empty()) {
        return fmt::format("see `{} --help`", app.get_name());
    }
    return fmt::format("see `{} {} --help`", app.get_name(), chosen[0]->get_name());
}

const Command* chosen_command(const CLI::App& app, const std::vector<Command>& commands) {
    for (const Command& command : commands) {
        if (app.got_subcommand(command.name)) {
            return &command;
        }
    }
    return nullptr;
}

GivenOptions given_options(const std::vector<ParserOption>& options) {
    GivenOptions given;
    for (const ParserOption& option : options) {
        if (option.parsed->count() > 0) {
            Strings& values = given[option.long_name];
            values = option.parsed->results();
            if (option.takes_paths) {
                std::ranges::transform(values, values.begin(), path::from_native);
            }
        }
    }
    return given;
}

} // namespace

Arguments parse_arguments(const std::string& program, const std::vector<Command>& commands,
                          const Strings& words) {
    CLI::App app(std::string(program_summary), program);
    app.allow_windows_style_options(false); // or /data/env would be an option there
    const std::vector<ParserOption> options = describe_program(app, commands);
    try {
        app.parse(Strings(words.rbegin(), words.rend())); // CLI11 takes the last word first
    } catch (const CLI::CallForVersion& version) {
        return {.help = std::string(version.what()) + "\n"};
    } catch (const CLI::Success&) {
        return {.help = app.help()};
    } catch (const CLI::ParseError& problem) {
        throw Error(Exit::usage, problem.what(), help_hint(app));
    }
    return {.command = chosen_command(app, commands), .given = given_options(options)};
}

} // namespace envpack::cli
