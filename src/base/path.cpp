#include "base/path.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace envpack::path {
namespace {

/// A pattern's parts between slashes. A lone name matches at any depth.
Strings steps_of_pattern(std::string_view pattern) {
    Strings steps = words(pattern, "/");
    if (steps.size() == 1 && !pattern.starts_with('/')) {
        steps.insert(steps.begin(), "**");
    }
    return steps;
}

} // namespace

std::string join(std::string_view folder, std::string_view child) {
    if (folder.empty() || is_absolute(child)) {
        return std::string(child);
    }
    std::string joined(folder);
    if (!folder.ends_with('/') && !child.empty()) {
        joined += '/';
    }
    joined += child;
    return joined;
}

std::string_view parent(std::string_view path) {
    const size_t slash = path.rfind('/');
    if (slash == std::string_view::npos) {
        return {};
    }
    return path.substr(0, std::max(slash, root_length(path)));
}

std::string_view name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string_view stem(std::string_view path) {
    const std::string_view file = name(path);
    return file.substr(0, file.rfind('.'));
}

std::string normal(std::string_view path) {
    const std::string_view root = path.substr(0, root_length(path));
    Strings parts;
    for (auto& part : words(path.substr(root.size()), "/")) {
        if (part == ".") {
            continue;
        }
        const bool goes_up = part == "..";
        if (goes_up && !parts.empty() && parts.back() != "..") {
            parts.pop_back();
        } else if (!goes_up || root.empty()) { // nothing is above the root
            parts.push_back(std::move(part));
        }
    }
    return std::string(root) + envpack::join(parts, "/");
}

std::string relative(std::string_view path, std::string_view folder) {
    const Strings to = words(path, "/");
    const Strings from = words(folder, "/");
    const auto [rest_of_to, rest_of_from] = std::mismatch(to.begin(), to.end(), from.begin(), from.end());
    const auto levels_up = static_cast<size_t>(from.end() - rest_of_from);
    Strings steps(levels_up, "..");
    steps.insert(steps.end(), rest_of_to, to.end());
    return steps.empty() ? "." : envpack::join(steps, "/");
}

bool within(std::string_view path, std::string_view folder) {
    if (folder.empty()) {
        return true;
    }
    if (!path.starts_with(folder)) {
        return false;
    }
    const std::string_view rest = path.substr(folder.size());
    return rest.empty() || rest.starts_with('/') || folder.ends_with('/');
}

bool is_safe(std::string_view path) {
    if (path.ends_with('/') || is_absolute(path) || path.find('\0') != std::string_view::npos) {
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
    if (!result.empty() && !is_safe(result)) {
        return std::nullopt;
    }
    return result;
}

void add_with_parents(Set& folders, std::string_view folder) {
    while (!folder.empty() && !folders.contains(folder)) {
        folders.emplace(folder);
        folder = parent(folder);
    }
}

bool has_ancestor_in(const Set& folders, std::string_view path) {
    for (std::string_view folder = parent(path); !folder.empty(); folder = parent(folder)) {
        if (folders.contains(folder)) {
            return true;
        }
    }
    return false;
}

bool matches(std::string_view pattern, std::string_view path) {
    const Strings names = words(path, "/");
    // reached[i] tells whether the steps so far can match exactly the first i names.
    std::vector<bool> reached(names.size() + 1, false);
    reached[0] = true;
    for (const auto& step : steps_of_pattern(pattern)) {
        if (step == "**") {
            const auto first_reached = std::find(reached.begin(), reached.end(), true);
            std::fill(first_reached, reached.end(), true);
        } else if (step != ".") {
            for (size_t i = names.size(); i > 0; --i) {
                reached[i] = reached[i - 1] && name_matches(step, names[i - 1]);
            }
            reached[0] = false;
        }
    }
    // A match of the path's first names is a match of a folder that holds it.
    return std::find(reached.begin() + 1, reached.end(), true) != reached.end();
}

} // namespace envpack::path
