#include "base/path.hpp"

#include "base/text.hpp"
#include "base/windows/win32.hpp"

#include <shlwapi.h>

namespace envpack::path {

size_t root_length(std::string_view path) {
    if (path.starts_with("//")) {
        const std::string_view from_share = after(path.substr(2), "/");
        return path.size() - after(from_share, "/").size();
    }
    if (path.size() > 1 && path.substr(1).starts_with(":/")) {
        return std::string_view("C:/").size();
    }
    return path.starts_with('/') ? 1 : 0;
}

std::string from_native(std::string_view path) {
    return replace_all(path, "\\", "/");
}

std::string to_native(std::string_view path) {
    return replace_all(path, "/", "\\");
}

std::string folded(std::string_view path) {
    std::wstring text = win32::wide(path);
    CharUpperBuffW(text.data(), static_cast<DWORD>(text.size()));
    return win32::narrow(text);
}

// It knows no "[...]", which only the builder's patterns have.
bool name_matches(const std::string& pattern, const std::string& name) {
    return PathMatchSpecW(win32::wide(name).c_str(), win32::wide(pattern).c_str()) != 0;
}

} // namespace envpack::path
