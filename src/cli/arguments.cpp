#include "cli/arguments.hpp"

#include "base/system.hpp"

#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace envpack::cli {
namespace {

constexpr unsigned max_jobs = 1024;

CLI::Option* add_option(CLI::App& app, const Option& option) {
    if (option.takes == Takes::nothing) {
        return app.add_flag(option.names)->description(option.help);
    }
    CLI::Option* added = app.add_option(option.names)->description(option.help)->type_name(option.value_name);
    added->required(option.takes == Takes::required);
    if (option.takes == Takes::several) {
        added->take_all();
    } else if (option.takes == Takes::any) {
        added->expected(option.is_positional() ? 1 : 0, -1)->allow_extra_args()->take_all();
    }
    return added;
}

void refuse_unknown_command(const std::string& program, const std::vector<Command>& commands,
                            const Strings& words) {
    Strings names;
    for (const Command& command : commands) {
        names.push_back(command.name);
    }
    if (!words.empty() && !words[0].starts_with('-') && !has(names, words[0])) {
        const std::string near = nearest(words[0], names);
        throw Error(
            Exit::usage, fmt::format("{} has no command '{}'", program, words[0]),
            fmt::format("{}its commands are {}{}",
                        near.starts_with(words[0].substr(0, 3)) ? fmt::format("did you mean {}?\n", near)
                                                                : "",
                        join(names, ", "),
                        has(names, "build") ? "" : "\nthose that make a bundle are in envpack itself"));
    }
}

unsigned jobs_from(const Arguments& arguments) {
    const auto given = arguments.given.find("--jobs");
    if (given == arguments.given.end()) {
        return system_info::available_cores();
    }
    const uint64_t jobs = parse_number(given->second.back()).value_or(0);
    if (jobs == 0 || jobs > max_jobs) {
        throw Error(Exit::usage, fmt::format("--jobs takes a number from 1 to {}, not '{}'", max_jobs,
                                             given->second.back()));
    }
    return static_cast<unsigned>(jobs);
}

} // namespace

std::vector<Option> common_options() {
    return {{"--json", Takes::nothing, "", "Print one JSON document on standard output"},
            {"-q,--quiet", Takes::nothing, "", "Print only warnings and errors"},
            {"-v,--verbose", Takes::nothing, "", "Print each download and each program that is run"},
            {"-j,--jobs", Takes::one, "N", "Use N threads (default: every core)"}};
}

bool asks_for_json(const Strings& words) {
    const auto end = std::find(words.begin(), words.end(), "--");
    return std::find(words.begin(), end, "--json") != end;
}

Arguments parse_arguments(const std::string& program, const std::vector<Command>& commands,
                          const Strings& words) {
    if (words.empty() || words[0] == "help") {
        return parse_arguments(program, commands,
                               words.size() > 1 ? Strings{words[1], "--help"} : Strings{"--help"});
    }
    refuse_unknown_command(program, commands, words);
    CLI::App app(std::string(program_summary), program);
    app.footer("Example:" + indented(program_example));
    app.require_subcommand(1);
    app.set_version_flag("--version", program + " " ENVPACK_VERSION);
    std::vector<std::pair<std::string, CLI::Option*>> options;
    const auto add_options = [&](CLI::App& to, const std::vector<Option>& list) {
        for (const Option& option : list) {
            options.emplace_back(split(option.names, ',').back(), add_option(to, option));
        }
    };
    add_options(app, common_options());
    for (const Command& command : commands) {
        CLI::App& sub = *app.add_subcommand(command.name, command.summary);
        sub.footer(fmt::format("Example:\n  {} {} {}", program, command.name, command.example));
        add_options(sub, command.options);
        add_options(sub, common_options());
    }

    // What follows "--" belongs to the program that `run` starts, untouched.
    const auto dashes = has(words, "run") ? std::find(words.begin(), words.end(), "--") : words.end();
    try {
        app.parse(Strings(std::make_reverse_iterator(dashes), words.rend()));
    } catch (const CLI::CallForVersion& version) {
        return {nullptr, std::string(version.what()) + "\n"};
    } catch (const CLI::Success&) {
        return {nullptr, app.help()};
    } catch (const CLI::ParseError& problem) {
        const auto chosen = app.get_subcommands();
        throw Error(
            Exit::usage, problem.what(),
            fmt::format("see `{} {}--help`", program, chosen.empty() ? "" : chosen[0]->get_name() + " "));
    }

    Arguments arguments{&*std::find_if(commands.begin(), commands.end(), [&](const Command& command) {
        return app.got_subcommand(command.name);
    })};
    for (const auto& [name, option] : options) {
        if (option->count() > 0) {
            arguments.given[name] = option->results();
        }
    }
    if (dashes != words.end()) {
        append(arguments.given["command"], Strings(dashes + 1, words.end()));
    }
    arguments.verbosity = arguments.given.contains("--quiet")     ? Verbosity::quiet
                          : arguments.given.contains("--verbose") ? Verbosity::verbose
                                                                  : Verbosity::normal;
    arguments.jobs = jobs_from(arguments);
    return arguments;
}

} // namespace envpack::cli
