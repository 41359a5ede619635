#include "cli/arguments.hpp"
#include "cli/manuals/manuals.hpp"

#include <fmt/core.h>

namespace envpack::cli {
namespace {

/// Escapes what roff would interpret, or print as another character.
std::string roff(std::string_view text) {
    std::string escaped = replace_all(text, "\\", "\\e");
    escaped = replace_all(escaped, "-", "\\-");
    escaped = replace_all(escaped, "`", "\\(ga");
    return replace_all(escaped, "~", "\\(ti");
}

std::string heading(const std::string& name, std::string_view summary) {
    return fmt::format(".TH {} 1 \"\" \"envpack " ENVPACK_VERSION "\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
                       name, roff(name), roff(summary));
}

std::string item(std::string_view term, std::string_view meaning) {
    return fmt::format(".TP\n\\fB{}\\fR\n\\&{}\n", roff(term), roff(meaning));
}

/// "-o, --output FILE"
std::string term_of(const Option& option) {
    std::string value = option.value.name;
    if (option.takes == Takes::any) {
        value += "...";
    }
    if (option.is_positional()) {
        return value;
    }
    const std::string names = join(option.spellings(), ", ");
    return option.takes == Takes::nothing ? names : names + " " + value;
}

/// The positional arguments and the required options, each after a space.
std::string synopsis_of(const Command& command) {
    std::string synopsis;
    for (const Option& option : command.options) {
        const bool is_required = option.takes == Takes::required;
        if (option.is_positional() && is_required) {
            synopsis += " " + option.value.name;
        } else if (option.is_positional()) {
            synopsis += fmt::format(" [{}]", term_of(option));
        } else if (is_required) {
            synopsis += fmt::format(" {} {}", option.long_name(), option.value.name);
        }
    }
    return synopsis;
}

std::string exit_status(Exit code, std::string_view meaning) {
    return item(std::to_string(static_cast<int>(code)), meaning);
}

} // namespace

std::string command_page(const Command& command) {
    std::string page = heading("envpack-" + command.name, command.summary);
    page += ".SH SYNOPSIS\n";
    page += fmt::format("\\fBenvpack {}\\fR [OPTIONS]{}\n", command.name, roff(synopsis_of(command)));

    page += ".SH OPTIONS\n";
    for (const Option& option : command.options) {
        page += item(term_of(option), option.help);
    }

    page += fmt::format(".SH EXAMPLE\nenvpack {} {}\n", command.name, roff(command.example));
    page += ".SH SEE ALSO\n.BR envpack (1)\n";
    return page;
}

std::string program_page(const Program& program) {
    std::string page = heading(program.name, program_summary);
    page += fmt::format(".SH SYNOPSIS\n\\fB{}\\fR COMMAND [OPTIONS]\n", roff(program.name));

    page += ".SH COMMANDS\nEach has a page of its own, such as\n.BR envpack\\-install (1).\n";
    for (const Command& command : program.commands) {
        page += item(command.name, command.summary);
    }

    page += fmt::format(".SH EXAMPLE\n.nf\n{}\n.fi\n", roff(program_example));

    page += ".SH EXIT STATUS\n";
    page += exit_status(Exit::ok, "Done");
    page += exit_status(Exit::failure, "Another failure");
    page += exit_status(Exit::usage, "Bad usage or manifest");
    page += exit_status(Exit::damaged, "Damaged or untrusted bytes");
    page += exit_status(Exit::unsuited, "The target cannot run this");
    page += exit_status(Exit::check_failed, "Installed, but the self-check failed");

    page += ".SH ENVIRONMENT\n";
    page += item("ENVPACK_CACHE_DIR", "The build machine's cache (default: ~/.cache/envpack)");
    page += item("NO_COLOR", "Turns colour off");

    page += ".SH SEE ALSO\nThe manual, in share/doc/envpack.\n";
    return page;
}

} // namespace envpack::cli
