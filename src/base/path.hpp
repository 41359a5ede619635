#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

/// Paths as byte strings, with no look at the disk and no locale. They have forward slashes on Windows too,
/// as in "C:/env/python.exe".
namespace envpack::path {

/// The length of "/", or on Windows also of "C:/" or "//server/share/". 0 for a relative path.
size_t root_length(std::string_view path);
inline bool is_absolute(std::string_view path) {
    return root_length(path) != 0;
}
/// A path as a user of this system may have typed it, in the form that the other functions take.
std::string from_native(std::string_view path);
/// The reverse, for variables and for commands to be pasted.
std::string to_native(std::string_view path);
/// Equal for two paths that Windows takes for one, since it ignores letter case.
std::string folded(std::string_view path);

/// `child` itself if it is absolute or `folder` is empty.
std::string join(std::string_view folder, std::string_view child);
/// Empty for a lone name; the root for a name in the root.
std::string_view parent(std::string_view path);
std::string_view name(std::string_view path);
/// The name without its last extension.
std::string_view stem(std::string_view path);
/// Folds ".", ".." and repeated or trailing slashes. "." becomes empty.
std::string normal(std::string_view path);
/// The way from `folder` to `path`; both are normal, and both absolute or both relative.
std::string relative(std::string_view path, std::string_view folder);
/// Whether `path` is `folder` or lies below it.
bool within(std::string_view path, std::string_view folder);
/// Relative, normal, not empty, and unable to leave the folder that it is joined to.
bool is_safe(std::string_view path);
/// Where a relative link at `link` leads, if that is inside the same tree.
std::optional<std::string> follow(std::string_view link, std::string_view target);

/// Sorted, so a folder comes before what it holds.
using Set = std::set<std::string, std::less<>>;
/// Adds a relative `folder`, and those above it.
void add_with_parents(Set& folders, std::string_view folder);
/// Whether a folder above the relative `path` is in the set.
bool has_ancestor_in(const Set& folders, std::string_view path);

/// Whether one file name matches a shell pattern with `*`, `?` and `[...]`.
bool name_matches(const std::string& pattern, const std::string& name);
/// As .gitignore matches: `*`, `?` and `[...]` stay within a name and `**` spans folders; a pattern with
/// no inner slash matches at any depth, and one that matches a folder matches all that it holds.
bool matches(std::string_view pattern, std::string_view path);

} // namespace envpack::path
