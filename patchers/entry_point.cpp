#include "patchers/entry_point.hpp"

#include "base/error.hpp"
#include "base/path.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool is_dotted_name(std::string_view text) {
    const Strings parts = split(text, '.');
    return std::all_of(parts.begin(), parts.end(), [](const std::string& part) {
        return !part.empty() && (part[0] < '0' || part[0] > '9') &&
               std::all_of(part.begin(), part.end(), [](unsigned char letter) {
                   return letter >= 0x80 || letter == '_' || std::isalnum(letter) != 0;
               });
    });
}

} // namespace

EntryPoint parse_entry_point(std::string_view line) {
    const std::string_view target = before(after(line, "="), "[");
    EntryPoint entry{std::string(trim(before(line, "="))), std::string(trim(before(target, ":"))),
                     std::string(trim(after(target, ":")))};
    if (!path::is_safe(entry.command) || contains(entry.command, "/") || !is_dotted_name(entry.module) ||
        !is_dotted_name(entry.function)) {
        throw Error(Exit::failure,
                    fmt::format("the entry point '{}' is not 'command = module:function'", line),
                    "report it to the package's authors, or choose another version");
    }
    return entry;
}

std::string entry_point_script(const EntryPoint& entry, std::string_view interpreter) {
    return fmt::format(
        "#!{}\nimport sys\n\nfrom {} import {}\n\nif __name__ == \"__main__\":\n    sys.exit({}())\n",
        interpreter, entry.module, before(entry.function, "."), entry.function);
}

} // namespace envpack
