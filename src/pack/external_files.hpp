#pragma once

#include "base/text.hpp"

#include <map>

namespace envpack {

/// A file of an existing environment, as it goes into the bundle.
struct PackedFile {
    std::string source;                   ///< on this machine
    std::optional<std::string> text = {}; ///< in place of the source's own bytes
    std::string target = {};              ///< if it is a link

    bool is_link() const { return !target.empty(); }
};

using PackedFiles = std::map<std::string, PackedFile>; ///< by path in the prefix

/// The parts of an environment that lie outside it: the targets of links, and the folders that editable
/// installs and .pth files add to Python's path. Each is named in a warning or, on request, brought in.
class ExternalFiles {
public:
    /// `prefixes` are the environment's names, the present one first.
    ExternalFiles(Strings prefixes, bool include) : m_prefixes(std::move(prefixes)), m_include(include) {}

    /// Warns of each such part that `files` refer to, or adds it to them and changes the reference.
    void settle(PackedFiles& files) const;

private:
    void settle_link(const std::string& path, PackedFiles& files) const;
    void settle_python_path(const std::string& path, PackedFiles& files) const;
    /// Returns the line, with new places for the folders that were brought in.
    std::string settle_path_line(const std::string& path, std::string line, PackedFiles& files) const;
    /// Where on this machine `target` leads from the folder of `path`.
    std::string resolve_from(const std::string& path, const std::string& target) const;
    bool is_inside(const std::string& path) const;
    /// Adds the file or folder `source` to `files`, at `path`. Returns false if it stays outside, after a
    /// warning that starts with `cause`.
    bool bring_in(const std::string& source, const std::string& path, const std::string& cause,
                  PackedFiles& files) const;

    Strings m_prefixes;
    bool m_include;
};

} // namespace envpack
