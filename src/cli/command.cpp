#include "cli/command.hpp"

namespace envpack::cli {

Strings Invocation::values(std::string_view option) const {
    const auto found = given.find(option);
    return found == given.end() ? Strings() : found->second;
}

std::string Invocation::value(std::string_view option) const {
    const Strings all = values(option);
    return all.empty() ? "" : all.back();
}

std::string Invocation::value_or(std::string_view option, std::string_view fallback) const {
    return has(option) ? value(option) : std::string(fallback);
}

Strings Invocation::comma_separated(std::string_view option) const {
    return words(join(values(option), ","), ",");
}

} // namespace envpack::cli
