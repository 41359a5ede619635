#include "activate/own_command.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "base/windows_command_line.hpp"
#include "patchers/quote.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

std::string find_own_path() {
    try {
        return fs::own_program();
    } catch (const Error&) { // there is no /proc
        return "envpack-offline";
    }
}

/// This is looked up at the start, since an update moves the prefix's own installer into the backup.
const std::string own_path = find_own_path();

} // namespace

std::string quote_for_user(std::string_view word) {
    if (native_platform().is_windows()) {
        return quote_for_cmd(word).value_or(quote_for_windows(word));
    }
    return quote_sh_if_needed(word);
}

std::string own_command(const Strings& arguments) {
    const std::string name(path::name(own_path));
    const std::optional<std::string> on_path = find_program(name, variable("PATH"));
    const bool is_on_path = on_path && fs::real_path(*on_path) == own_path;
    std::string command = quote_for_user(path::to_native(is_on_path ? name : own_path));
    for (const auto& argument : arguments) {
        command += " " + quote_for_user(argument);
    }
    return command;
}

} // namespace envpack
