#include "platform/windows_names.hpp"

#include "base/text.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

/// An extension does not help, and neither do blanks before it.
bool is_device_name(std::string_view name) {
    const std::string stem = upper(trim(before(name, "."), " "));
    if (stem.starts_with("COM") || stem.starts_with("LPT")) {
        static const Strings numbers = words("1 2 3 4 5 6 7 8 9 ¹ ² ³");
        return has(numbers, stem.substr(3));
    }
    return has({"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem);
}

} // namespace

size_t windows_length(std::string_view path) {
    const std::u32string points = code_points(path);
    const auto needs_two_units = [](char32_t point) { return point > 0xFFFF; };
    return points.size() + static_cast<size_t>(std::ranges::count_if(points, needs_two_units));
}

std::string windows_objection_to(std::string_view path) {
    if (!is_utf8(path)) {
        return "is not UTF-8, and Windows has no other names";
    }
    if (std::ranges::any_of(path, [](unsigned char letter) { return letter < ' '; })) {
        return "has a control character, which Windows forbids";
    }
    if (const size_t at = path.find_first_of("<>:\"\\|?*"); at != std::string_view::npos) {
        return fmt::format("has the character {}, which Windows forbids", path[at]);
    }
    for (const auto& name : words(path, "/")) {
        if (name.ends_with('.') || name.ends_with(' ')) {
            return "has a name that ends in a dot or a blank, which Windows drops";
        }
        if (is_device_name(name)) {
            return fmt::format("has the name {}, which Windows takes for a device", name);
        }
    }
    return {};
}

} // namespace envpack
