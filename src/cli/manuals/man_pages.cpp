#include "cli/arguments.hpp"
#include "cli/manuals/manuals.hpp"

#include <fmt/core.h>

namespace envpack::cli {
namespace {

std::string roff(std::string_view text) {
    return replace_all(replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "`", "\\(ga"),
                       "~", "\\(ti");
}

std::string heading(const std::string& name, std::string_view summary) {
    return fmt::format(".TH {} 1 \"\" \"envpack " ENVPACK_VERSION "\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
                       name, roff(name), roff(summary));
}

std::string item(std::string_view term, std::string_view meaning) {
    return fmt::format(".TP\n\\fB{}\\fR\n\\&{}\n", roff(term), roff(meaning));
}

std::string term_of(const Option& option) {
    const std::string value = option.value_name + (option.takes == Takes::any ? "..." : "");
    return option.is_positional() ? value
                                  : std::string(trim(replace_all(option.names, ",", ", ") + " " + value));
}

} // namespace

std::string command_page(const Command& command) {
    std::string synopsis;
    std::string options;
    for (const Option& option : command.options) {
        if (option.takes == Takes::required) {
            synopsis += " " + (option.is_positional() ? "" : split(option.names, ',').back() + " ") +
                        option.value_name;
        } else if (option.is_positional()) {
            synopsis += fmt::format(" [{}]", term_of(option));
        }
        options += item(term_of(option), option.help);
    }
    return heading("envpack-" + command.name, command.summary) +
           fmt::format(".SH SYNOPSIS\n\\fBenvpack {0}\\fR [OPTIONS]{1}\n.SH OPTIONS\n{2}.SH EXAMPLE\nenvpack "
                       "{0} {3}\n"
                       ".SH SEE ALSO\n.BR envpack (1)\n",
                       command.name, roff(synopsis), options, roff(command.example));
}

std::string program_page(const Program& program) {
    std::string text = heading(program.name, program_summary) +
                       fmt::format(".SH SYNOPSIS\n\\fB{}\\fR COMMAND [OPTIONS]\n.SH COMMANDS\n"
                                   "Each has a page of its own, such as\n.BR envpack\\-install (1).\n",
                                   roff(program.name));
    for (const Command& command : program.commands) {
        text += item(command.name, command.summary);
    }
    return text + fmt::format(".SH EXAMPLE\n.nf\n{}\n.fi\n.SH EXIT STATUS\n", roff(program_example)) +
           item("0", "Done") + item("1", "Another failure") + item("2", "Bad usage or manifest") +
           item("3", "Damaged or untrusted bytes") + item("4", "The target cannot run this") +
           item("5", "Installed, but the self-check failed") + ".SH ENVIRONMENT\n" +
           item("ENVPACK_CACHE_DIR", "The build machine's cache (default: ~/.cache/envpack)") +
           item("NO_COLOR", "Turns colour off") + ".SH SEE ALSO\nThe manual, in share/doc/envpack.\n";
}

} // namespace envpack::cli
