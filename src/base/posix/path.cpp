#include "base/path.hpp"

#include "base/text.hpp"

#include <clocale>
#include <cwctype>

#include <fnmatch.h>

namespace envpack::path {

size_t root_length(std::string_view path) {
    return path.starts_with('/') ? 1 : 0;
}

std::string from_native(std::string_view path) {
    return std::string(path);
}

std::string to_native(std::string_view path) {
    return std::string(path);
}

std::string folded(std::string_view path) {
    if (is_ascii(path)) {
        return upper(path);
    }
    static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (unicode == nullptr) {
        return upper(path);
    }
    std::string key;
    for (const char32_t letter : code_points(path)) {
        const wint_t capital = towupper_l(letter, unicode);
        key +=
            capital < 0x80 ? std::string(1, static_cast<char>(capital)) : "*" + std::to_string(capital) + "*";
    }
    return key;
}

bool name_matches(const std::string& pattern, const std::string& name) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

} // namespace envpack::path
