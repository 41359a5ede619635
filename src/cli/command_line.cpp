#include "cli/command_line.hpp"

#include "base/system.hpp"

#include <algorithm>

namespace envpack::cli {
namespace {

constexpr unsigned max_jobs = 1024;
/// A command is suggested only if this many of its first letters were typed.
constexpr size_t letters_for_suggestion = 3;

std::string unknown_command_hint(const std::string& word, const Strings& names) {
    std::string hint;
    const std::string closest = nearest(word, names);
    if (closest.starts_with(word.substr(0, letters_for_suggestion))) {
        hint += fmt::format("did you mean {}?\n", closest);
    }
    hint += "its commands are " + join(names, ", ");
    if (!has(names, "build")) {
        hint += "\nthose that make a bundle are in envpack itself";
    }
    return hint;
}

void refuse_unknown_command(const std::string& program, const std::vector<Command>& commands,
                            const std::string& first_word) {
    Strings names;
    for (const Command& command : commands) {
        names.push_back(command.name);
    }
    if (!first_word.starts_with('-') && !has(names, first_word)) {
        throw Error(Exit::usage, fmt::format("{} has no command '{}'", program, first_word),
                    unknown_command_hint(first_word, names));
    }
}

} // namespace

bool asks_for_json(const Strings& words) {
    const auto dashes = std::find(words.begin(), words.end(), "--");
    return std::find(words.begin(), dashes, "--json") != dashes;
}

Arguments read_command_line(const std::string& program, const std::vector<Command>& commands,
                            const Strings& words) {
    if (words.empty() || words == Strings{"help"}) {
        return parse_arguments(program, commands, {"--help"});
    }
    if (words[0] == "help") {
        return read_command_line(program, commands, {words[1], "--help"});
    }
    refuse_unknown_command(program, commands, words[0]);

    const auto dashes = std::find(words.begin(), words.end(), "--");
    if (dashes == words.end() || !has(words, "run")) {
        return parse_arguments(program, commands, words);
    }
    // What follows "--" belongs to the program that `run` starts, untouched.
    Arguments arguments = parse_arguments(program, commands, Strings(words.begin(), dashes));
    append(arguments.given["command"], Strings(dashes + 1, words.end()));
    return arguments;
}

Verbosity verbosity_of(const Arguments& arguments) {
    if (arguments.given.contains("--quiet")) {
        return Verbosity::quiet;
    }
    return arguments.given.contains("--verbose") ? Verbosity::verbose : Verbosity::normal;
}

unsigned jobs_of(const Arguments& arguments) {
    const auto given = arguments.given.find("--jobs");
    if (given == arguments.given.end()) {
        return system_info::available_cores();
    }
    const std::string& text = given->second.back();
    const uint64_t jobs = parse_number(text).value_or(0);
    if (jobs == 0 || jobs > max_jobs) {
        throw Error(Exit::usage, fmt::format("--jobs takes a number from 1 to {}, not '{}'", max_jobs, text));
    }
    return static_cast<unsigned>(jobs);
}

} // namespace envpack::cli
