#include "activate/activated.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/windows/win32.hpp"
#include "platform/layout.hpp"

namespace envpack {
namespace {

constexpr std::string_view script_variable = "_ENVPACK_SCRIPT_";
constexpr std::string_view listing_mark = "_ENVPACK_VARIABLES";

/// Calls the scripts, and then lists the variables in UTF-16. The scripts' paths are in variables, so that
/// cmd takes them as text.
Command lister_for(const Variables& environment, const std::string& folder) {
    Command lister{.environment = environment};
    std::string line;
    size_t count = 0;
    for (const auto& name : fs::list(folder)) {
        if (name.ends_with(".bat")) {
            const std::string variable_name = fmt::format("{}{}", script_variable, ++count);
            lister.environment[variable_name] = path::to_native(path::join(folder, name));
            line += fmt::format("call \"%{}%\"& ", variable_name);
        }
    }
    lister.arguments = shell_words(fmt::format("{}echo {}& set", line, listing_mark));
    lister.arguments.insert(lister.arguments.begin() + 1, "/u");
    return lister;
}

} // namespace

// cmd could not hand a program its arguments unchanged, so it only tells what the scripts have set.
void add_package_scripts(Command& command, const std::string& prefix) {
    const std::string folder = path::join(prefix, activate_hooks_folder);
    const ProcessResult listed = run_process(lister_for(command.environment, folder));
    const std::wstring mark = win32::wide(listing_mark);
    const size_t start =
        listed.out.rfind(std::string_view(reinterpret_cast<const char*>(mark.data()), 2 * mark.size()));
    if (start == std::string::npos) {
        throw Error(Exit::failure,
                    fmt::format("cannot activate {}: one of the scripts in {} has ended cmd, which {}",
                                prefix, activate_hooks_folder, listed.ending()),
                    "a batch file must end with `exit /b`, and not with `exit`");
    }
    std::wstring listing((listed.out.size() - start) / 2, L'\0');
    std::memcpy(listing.data(), listed.out.data() + start, 2 * listing.size());
    command.environment.clear();
    for (const auto& line : words(win32::narrow(listing), "\r\n")) {
        if (contains(line, '=') && !line.starts_with(script_variable)) {
            command.environment[upper(before(line, "="))] = after(line, "=");
        }
    }
}

Strings script_words(const std::string& script, const Variables& /*environment*/) {
    return {script};
}

} // namespace envpack
