#pragma once

#include "fetch/http.hpp"

namespace envpack {

/// What the user's pip.conf files and PIP_ variables say.
class PipConfig {
public:
    PipConfig();

    /// Theirs, or else the one that uv defaults to. Empty if neither is known.
    std::string index() const;
    /// The locations under "extra-index-url" or "find-links", less folders that do not exist.
    Strings locations(const std::string& key) const;
    bool no_index() const;
    void apply_to(NetworkSettings& settings) const;

private:
    void read(const std::string& file);
    std::string value(const std::string& key) const;

    std::map<std::string, std::string> m_values; ///< by "section.key"
};

} // namespace envpack
