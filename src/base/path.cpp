#include "base/path.hpp"

#include "base/text.hpp"

#include <algorithm>

#include <fnmatch.h>

namespace envpack::path {

std::string join(std::string_view folder, std::string_view child) {
    if (folder.empty() || child.starts_with('/')) {
        return std::string(child);
    }
    return std::string(folder).append(folder.ends_with('/') || child.empty() ? "" : "/").append(child);
}

std::string_view parent(std::string_view path) {
    const size_t slash = path.rfind('/');
    return slash == std::string_view::npos ? std::string_view() : path.substr(0, std::max<size_t>(slash, 1));
}

std::string_view name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string_view stem(std::string_view path) {
    return name(path).substr(0, name(path).rfind('.'));
}

std::string normal(std::string_view path) {
    const bool absolute = path.starts_with('/');
    Strings parts;
    for (auto& part : words(path, "/")) {
        if (part == ".." && !parts.empty() && parts.back() != "..") {
            parts.pop_back();
        } else if (part != "." && (part != ".." || !absolute)) {
            parts.push_back(std::move(part));
        }
    }
    return (absolute ? "/" : "") + envpack::join(parts, "/");
}

std::string relative(std::string_view path, std::string_view folder) {
    const Strings to = words(path, "/");
    const Strings from = words(folder, "/");
    const auto [rest, up] = std::mismatch(to.begin(), to.end(), from.begin(), from.end());
    Strings steps(static_cast<size_t>(from.end() - up), "..");
    steps.insert(steps.end(), rest, to.end());
    return steps.empty() ? "." : envpack::join(steps, "/");
}

bool within(std::string_view path, std::string_view folder) {
    return folder.empty() ||
           (path.starts_with(folder) &&
            (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/'));
}

bool is_safe(std::string_view path) {
    if (path.ends_with('/') || path.find('\0') != std::string_view::npos) {
        return false;
    }
    do {
        const std::string_view part = before(path, "/");
        if (part.empty() || part == "." || part == "..") {
            return false;
        }
        path = after(path, "/");
    } while (!path.empty());
    return true;
}

std::optional<std::string> follow(std::string_view link, std::string_view target) {
    std::string result = normal(join(parent(link), target));
    return result.empty() || is_safe(result) ? std::optional(std::move(result)) : std::nullopt;
}

void add_with_parents(Set& folders, std::string_view folder) {
    for (; !folder.empty() && !folders.contains(folder); folder = parent(folder)) {
        folders.emplace(folder);
    }
}

bool has_ancestor_in(const Set& folders, std::string_view path) {
    do {
        path = parent(path);
    } while (!path.empty() && !folders.contains(path));
    return !path.empty();
}

bool matches(std::string_view pattern, std::string_view path) {
    Strings steps = words(pattern, "/");
    if (steps.size() == 1 && !pattern.starts_with('/')) {
        steps.insert(steps.begin(), "**");
    }
    const Strings names = words(path, "/");
    // reached[i]: the steps so far can match exactly the first i names.
    std::vector<char> reached(names.size() + 1, 0);
    reached[0] = 1;
    for (const auto& step : steps) {
        if (step == "**") {
            std::fill(std::find(reached.begin(), reached.end(), 1), reached.end(), 1);
        } else if (step != ".") {
            for (size_t i = names.size(); i > 0; --i) {
                reached[i] = static_cast<char>(reached[i - 1] != 0 &&
                                               fnmatch(step.c_str(), names[i - 1].c_str(), 0) == 0);
            }
            reached[0] = 0;
        }
    }
    return std::find(reached.begin() + 1, reached.end(), 1) != reached.end();
}

} // namespace envpack::path
