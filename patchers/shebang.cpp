#include "patchers/shebang.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "patchers/entry_point.hpp"
#include "patchers/quote.hpp"
#include "platform/platform.hpp"

#include <fmt/core.h>

namespace envpack {
namespace {

constexpr size_t kernel_limit = 127; // the longest `#!` line before Linux 5.1

// What pip writes around an interpreter whose path is too long for a `#!` line.
constexpr std::string_view launcher_start = "#!/bin/sh\n'''exec' ";
constexpr std::string_view launcher_end = " \"$0\" \"$@\"\n' '''";

struct Interpreter {
    std::string program;
    std::string argument; ///< the kernel passes the rest of the line as one
};

/// The interpreter and its argument, as a `#!` line or pip's launcher has them. Empty for any other header.
std::string_view command_in_header(std::string_view header) {
    if (header.starts_with(launcher_start)) {
        const std::string_view quoted = before(header.substr(launcher_start.size()), launcher_end);
        return trim(quoted, "\"'");
    }
    if (header.starts_with("#!")) {
        return trim(header.substr(2));
    }
    return {};
}

/// Nothing unless the header is a site for `placeholder`. The program is what follows the prefix, with its
/// leading slash.
std::optional<Interpreter> parse_header(std::string_view header, std::string_view placeholder) {
    std::string_view command = command_in_header(header);
    if (placeholder.empty()) {
        if (!header.starts_with("#!python")) {
            return std::nullopt;
        }
        std::string python = native_layout().python;
        if (native_layout().is_windows && header.starts_with("#!pythonw")) {
            python = windows_python(Interface::graphical);
        }
        return Interpreter{.program = "/" + python, .argument = std::string(trim(after(command, " ")))};
    }
    if (command.starts_with("/usr/bin/env ")) {
        command = trim(after(command, " "));
    }
    if (!command.starts_with(placeholder)) {
        return std::nullopt;
    }
    command.remove_prefix(placeholder.size());
    if (!command.starts_with('/')) {
        return std::nullopt;
    }
    const std::string_view program = command.substr(0, command.find_first_of(" \t"));
    const std::string_view argument = command.substr(program.size());
    return Interpreter{.program = std::string(trim(program, "\"'")), .argument = std::string(trim(argument))};
}

/// The encoding that a line of Python declares, as PEP 263 has it. Empty if it declares none.
std::string declared_coding(std::string_view line) {
    const bool is_comment = trim(line, " \t\f").starts_with('#');
    const std::string_view rest = after(line, "coding");
    const bool is_declaration = rest.starts_with(':') || rest.starts_with('=');
    if (!is_comment || !is_declaration) {
        return {};
    }
    const std::string name = lower(trim(rest.substr(1)));
    return name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_."));
}

/// A shell word in ASCII, for a file whose encoding may not hold the path's bytes.
std::string ascii_word(std::string_view text) {
    std::string escapes;
    for (const unsigned char byte : text) {
        escapes += fmt::format("\\{:03o}", byte);
    }
    return fmt::format("\"$(printf '{}')\"", escapes);
}

std::string with_argument(std::string command, std::string_view argument) {
    if (!argument.empty()) {
        command += ' ';
        command += argument;
    }
    return command;
}

/// Nothing unless every kernel can read it.
std::optional<std::string> plain_shebang(const Interpreter& interpreter) {
    std::string line = with_argument("#!" + interpreter.program, interpreter.argument);
    const bool has_blank = interpreter.program.find_first_of(" \t") != std::string::npos;
    if (line.size() > kernel_limit || has_blank) {
        return std::nullopt;
    }
    return line;
}

/// `command` is a word for the shell.
std::string python_launcher(std::string command, const std::string& argument, std::string_view coding) {
    if (!argument.empty()) {
        command += " " + quote_sh(argument);
    }
    return fmt::format("#!/bin/sh\n\f#/ coding={} 2>/dev/null; exec {} \"$0\" \"$@\"", coding, command);
}

/// Python decodes the header with the rest of the script, so the path must be valid in the script's encoding.
std::string python_header(const Interpreter& interpreter, std::string_view declared) {
    const std::string_view coding = declared.empty() ? "utf-8" : declared;
    const bool is_encodable = is_ascii(interpreter.program) || coding == "utf-8" || coding == "utf8";
    if (is_encodable) {
        if (auto plain = plain_shebang(interpreter)) {
            return std::move(*plain);
        }
    }
    const std::string word = is_encodable ? quote_sh(interpreter.program) : ascii_word(interpreter.program);
    return python_launcher(word, interpreter.argument, coding);
}

/// `perl -x` skips to the next line that starts with #! and names perl.
std::string perl_launcher(const Interpreter& interpreter) {
    return fmt::format("#!/bin/sh\nexec {} -x \"$0\" \"$@\"\n{}", quote_sh(interpreter.program),
                       with_argument("#!perl", interpreter.argument));
}

/// Other languages share no comment with the shell, so their scripts need the environment on PATH. `env`
/// takes no argument for the program, but a shell can set its options on the next line.
std::string env_shebang(std::string_view name, const std::string& argument) {
    std::string header = fmt::format("#!/usr/bin/env {}", name);
    const bool is_shell = name == "sh" || name == "bash" || name == "zsh";
    if (is_shell && argument.starts_with('-')) {
        header += "\nset " + argument;
    }
    return header;
}

} // namespace

std::optional<Site> find_shebang(std::string_view head, std::string_view placeholder) {
    std::string_view header = before(head, "\n");
    if (head.starts_with(launcher_start) && contains(head, launcher_end)) {
        header = head.substr(0, head.find(launcher_end) + launcher_end.size());
    }
    if (!parse_header(header, placeholder)) {
        return std::nullopt;
    }
    const std::string_view body = after(head.substr(header.size()), "\n");
    const std::string_view next_line = before(body, "\n");
    return Site{.kind = SiteKind::shebang,
                .offset = 0,
                .original = std::string(header),
                .coding = declared_coding(next_line)};
}

std::string patch_shebang(const Site& site, std::string_view placeholder, std::string_view prefix) {
    const auto pristine = parse_header(site.original, placeholder);
    if (!pristine) {
        return site.original;
    }
    if (native_platform().is_windows()) { // only launchers read the line there
        return placeholder.empty()
                   ? with_argument(fmt::format("#!{}{}", prefix, pristine->program), pristine->argument)
                   : replace_all(site.original, placeholder, prefix);
    }
    const Interpreter interpreter{.program = std::string(prefix) + pristine->program,
                                  .argument = replace_all(pristine->argument, placeholder, prefix)};
    const std::string_view name = path::name(interpreter.program);
    if (name.starts_with("python") || name.starts_with("pypy")) {
        return python_header(interpreter, site.coding);
    }
    if (auto plain = plain_shebang(interpreter)) {
        return std::move(*plain);
    }
    if (name.starts_with("perl")) {
        return perl_launcher(interpreter);
    }
    return env_shebang(name, interpreter.argument);
}

std::optional<std::string> shebang_for_python_beside(const Site& site, std::string_view placeholder) {
    const auto pristine = parse_header(site.original, placeholder);
    if (!pristine || !path::name(pristine->program).starts_with("python")) {
        return std::nullopt;
    }
    const std::string word =
        fmt::format(R"sh("$(self=$(command -p readlink -f -- "$0"); printf %s "${{self%/*}}")"/{})sh",
                    path::name(native_layout().python));
    return python_launcher(word, pristine->argument, site.coding.empty() ? "utf-8" : site.coding);
}

} // namespace envpack
