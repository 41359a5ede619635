#include "patchers/shebang.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "patchers/quote.hpp"

#include <fmt/core.h>

namespace envpack {
namespace {

constexpr size_t kernel_limit = 127; // before Linux 5.1
constexpr std::string_view launcher_start = "#!/bin/sh\n'''exec' ";
constexpr std::string_view launcher_end = " \"$0\" \"$@\"\n' '''";

struct Interpreter {
    std::string program; ///< below the prefix, with a leading slash
    std::string argument;
};

std::optional<Interpreter> parse(std::string_view header, std::string_view placeholder) {
    std::string_view line;
    if (header.starts_with(launcher_start)) {
        line = trim(before(header.substr(launcher_start.size()), launcher_end), "\"'");
    } else if (header.starts_with("#!")) {
        line = trim(header.substr(2));
    }
    if (placeholder.empty()) {
        if (!header.starts_with("#!python")) {
            return std::nullopt;
        }
        return Interpreter{"/bin/python", std::string(trim(after(line, " ")))};
    }
    if (line.starts_with("/usr/bin/env ")) {
        line = trim(after(line, " "));
    }
    if (!line.starts_with(placeholder) || !line.substr(placeholder.size()).starts_with('/')) {
        return std::nullopt;
    }
    line.remove_prefix(placeholder.size());
    const std::string_view program = line.substr(0, line.find_first_of(" \t"));
    return Interpreter{std::string(trim(program, "\"'")), std::string(trim(line.substr(program.size())))};
}

/// PEP 263.
std::string declared_coding(std::string_view line) {
    const std::string_view rest = after(line, "coding");
    if (!trim(line, " \t\f").starts_with('#') || !(rest.starts_with(':') || rest.starts_with('='))) {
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

} // namespace

std::optional<Site> find_shebang(std::string_view head, std::string_view placeholder) {
    std::string_view header = before(head, "\n");
    if (head.starts_with(launcher_start) && contains(head, launcher_end)) {
        header = head.substr(0, head.find(launcher_end) + launcher_end.size());
    }
    if (!parse(header, placeholder)) {
        return std::nullopt;
    }
    const std::string_view second_line = before(after(head.substr(header.size()), "\n"), "\n");
    return Site{SiteKind::shebang, 0, std::string(header), 1, declared_coding(second_line)};
}

std::string patch_shebang(const Site& site, std::string_view placeholder, std::string_view prefix) {
    const auto interpreter = parse(site.original, placeholder);
    if (!interpreter) {
        return site.original;
    }
    const std::string program = std::string(prefix) + interpreter->program;
    const std::string argument = replace_all(interpreter->argument, placeholder, prefix);
    const std::string tail = argument.empty() ? "" : " " + argument;
    const std::string_view name = path::name(program);
    const bool python = name.starts_with("python") || name.starts_with("pypy");
    const std::string coding = site.coding.empty() ? "utf-8" : site.coding;
    const bool encodable = !python || is_ascii(program) || coding == "utf-8" || coding == "utf8";

    std::string plain = "#!" + program + tail;
    if (plain.size() <= kernel_limit && program.find_first_of(" \t") == std::string::npos && encodable) {
        return plain;
    }
    if (python) {
        return fmt::format("#!/bin/sh\n\f#/ coding={} 2>/dev/null; exec {}{} \"$0\" \"$@\"", coding,
                           encodable ? quote_sh(program) : ascii_word(program),
                           argument.empty() ? "" : " " + quote_sh(argument));
    }
    if (name.starts_with("perl")) { // -x skips to the next line that starts with #! and names perl
        return fmt::format("#!/bin/sh\nexec {} -x \"$0\" \"$@\"\n#!perl{}", quote_sh(program), tail);
    }
    // Other languages share no comment with the shell, so these scripts need the environment on PATH.
    const bool shell_options = (name == "sh" || name == "bash" || name == "zsh") && argument.starts_with('-');
    return fmt::format("#!/usr/bin/env {}{}", name, shell_options ? "\nset " + argument : "");
}

} // namespace envpack
