#pragma once

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/workers.hpp"

#include <map>

#include <nlohmann/json_fwd.hpp>

/// Commands describe themselves as data, so that only one file includes the argument parser.
namespace envpack::cli {

enum class Takes {
    nothing,  ///< a flag
    one,      ///< a value
    required, ///< a value that must be given
    several,  ///< a value, any number of times
    any,      ///< zero or more values
};

struct Option {
    std::string names; ///< "-o,--output", or "bundle" for a positional argument
    Takes takes;
    std::string value_name;
    std::string help;

    bool is_positional() const { return !names.starts_with('-'); }
};

/// One run of a command: its arguments, and where its results go.
struct Invocation {
    std::map<std::string, Strings, std::less<>> given; ///< by the option's last name
    Workers& workers;
    nlohmann::json& document; ///< printed with --json
    std::string text = {};    ///< printed without it

    bool has(std::string_view option) const { return given.contains(option); }
    Strings values(std::string_view option) const {
        return has(option) ? given.find(option)->second : Strings();
    }
    std::string value(std::string_view option) const {
        return values(option).empty() ? "" : values(option).back();
    }
};

enum class Output {
    report, ///< --quiet hides it, unless the command failed
    data,   ///< always printed
    json,   ///< the document, even without --json
};

struct Command {
    std::string name;
    std::string summary;
    std::string example;
    std::vector<Option> options;
    Exit (*run)(Invocation&);
    Output output = Output::report;
};

} // namespace envpack::cli
