#include "patchers/entry_point.hpp"

#include "base/error.hpp"
#include "base/path.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <cctype>

namespace envpack {
namespace {

/// Python's names may have letters beyond ASCII.
bool is_identifier_byte(unsigned char byte) {
    return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
}

bool is_identifier(std::string_view text) {
    if (text.empty()) {
        return false;
    }
    const bool starts_with_digit = text[0] >= '0' && text[0] <= '9';
    return !starts_with_digit && std::all_of(text.begin(), text.end(), is_identifier_byte);
}

bool is_dotted_name(std::string_view text) {
    const Strings parts = split(text, '.');
    return std::all_of(parts.begin(), parts.end(), is_identifier);
}

} // namespace

EntryPoint parse_entry_point(std::string_view line) {
    const std::string_view value = after(line, "=");
    const std::string_view object_reference = before(value, "["); // without the extras
    EntryPoint entry{.command = std::string(trim(before(line, "="))),
                     .module = std::string(trim(before(object_reference, ":"))),
                     .function = std::string(trim(after(object_reference, ":")))};
    const bool is_file_name = path::is_safe(entry.command) && !contains(entry.command, '/');
    if (!is_file_name || !is_dotted_name(entry.module) || !is_dotted_name(entry.function)) {
        throw Error(Exit::failure,
                    fmt::format("the entry point '{}' is not 'command = module:function'", line),
                    "report it to the package's authors, or choose another version");
    }
    return entry;
}

std::string_view windows_python(Interface kind) {
    return kind == Interface::graphical ? "pythonw.exe" : "python.exe";
}

std::string line_for_own_python(Interface kind) {
    return fmt::format(R"(#!<launcher_dir>\..\{})", windows_python(kind));
}

std::string entry_point_script(const EntryPoint& entry, std::string_view interpreter) {
    return fmt::format(
        "#!{}\nimport sys\n\nfrom {} import {}\n\nif __name__ == \"__main__\":\n    sys.exit({}())\n",
        interpreter, entry.module, before(entry.function, "."), entry.function);
}

} // namespace envpack
