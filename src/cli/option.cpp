#include "cli/option.hpp"

namespace envpack::cli {
namespace {

Option make_option(std::string names, Takes takes, OptionValue value, std::string help) {
    return {.names = std::move(names), .takes = takes, .value = std::move(value), .help = std::move(help)};
}

} // namespace

OptionValue text_value(std::string name) {
    return {.name = std::move(name)};
}

OptionValue file_value(std::string name) {
    return {.name = std::move(name), .completion = Completion::files};
}

OptionValue folder_value() {
    return {.name = "DIR", .completion = Completion::folders};
}

OptionValue choice_value(Strings choices, std::string name) {
    if (name.empty()) {
        name = join(choices, "|");
    }
    return {.name = std::move(name), .completion = Completion::choices, .choices = std::move(choices)};
}

Strings Option::spellings() const {
    return split(names, ',');
}

std::string Option::long_name() const {
    return spellings().back();
}

Option flag(std::string names, std::string help) {
    return make_option(std::move(names), Takes::nothing, {}, std::move(help));
}

Option value_option(std::string names, OptionValue value, std::string help) {
    return make_option(std::move(names), Takes::one, std::move(value), std::move(help));
}

Option required_option(std::string names, OptionValue value, std::string help) {
    return make_option(std::move(names), Takes::required, std::move(value), std::move(help));
}

Option repeated_option(std::string names, OptionValue value, std::string help) {
    return make_option(std::move(names), Takes::several, std::move(value), std::move(help));
}

Option variadic_option(std::string names, OptionValue value, std::string help) {
    return make_option(std::move(names), Takes::any, std::move(value), std::move(help));
}

Option positional(std::string name, OptionValue value, std::string help) {
    return make_option(std::move(name), Takes::required, std::move(value), std::move(help));
}

Option optional_positional(std::string name, OptionValue value, std::string help) {
    return make_option(std::move(name), Takes::one, std::move(value), std::move(help));
}

Option variadic_positional(std::string name, OptionValue value, std::string help) {
    return make_option(std::move(name), Takes::any, std::move(value), std::move(help));
}

Options concatenated(Options first, const Options& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Options common_options() {
    return {
        flag("--json", "Print one JSON document on standard output"),
        flag("-q,--quiet", "Print only warnings and errors"),
        flag("-v,--verbose", "Print each download and each program that is run"),
        value_option("-j,--jobs", text_value("N"), "Use N threads (default: every core)"),
    };
}

} // namespace envpack::cli
