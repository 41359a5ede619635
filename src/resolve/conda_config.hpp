#pragma once

#include "fetch/http.hpp"
#include "manifest/manifest.hpp"

#include <nlohmann/json.hpp>

namespace envpack {

struct Channel : MirrorList {
    bool optional = false; ///< only the configuration asks for it, so a solve can do without it
};

/// What the user's .condarc files and variables say, as micromamba reads them. Empty without micromamba.
class CondaConfig {
public:
    CondaConfig();

    /// Gives bare names their mirrors, and replaces names that stand for several channels.
    std::vector<Channel> expand(const std::vector<MirrorList>& channels) const;
    /// "strict", "flexible" or "disabled".
    std::string channel_priority() const;
    void apply_to(NetworkSettings& settings) const;

private:
    void expand_into(std::vector<Channel>& all, const MirrorList& channel, bool optional, int depth) const;
    Strings mirrors_of(const std::string& name) const;

    nlohmann::json m_values;
    std::vector<MirrorList> m_listed;
};

} // namespace envpack
