#pragma once

#include "base/json.hpp"
#include "fetch/http.hpp"
#include "resolve/conda_channel.hpp"
#include "resolve/condarc.hpp"

namespace envpack {

/// What the user's .condarc files and variables say, as micromamba reads them. Empty without micromamba.
class CondaConfig {
public:
    explicit CondaConfig(Defaults defaults = Defaults::with);

    /// Gives bare names their mirrors, and replaces names that stand for several channels.
    std::vector<Channel> expand(const std::vector<MirrorList>& channels) const;
    /// Where the channel of this name is, by itself or as a part of `defaults`.
    Strings mirrors_named(const std::string& name) const;
    /// As micromamba's settings spell it: "strict", "flexible" or "disabled".
    std::string channel_priority() const;
    void apply_to(NetworkSettings& settings) const;

private:
    /// `groups` are the multichannels on the way from what the manifest names to `channel`.
    void expand_into(std::vector<Channel>& all, const MirrorList& channel, Strings groups) const;
    /// The channels that `channel` stands for. None if it stands only for itself.
    std::vector<MirrorList> members_of(const MirrorList& channel) const;
    std::vector<MirrorList> multichannel_members(const std::string& name) const;
    /// The channel's own mirrors, with the configured ones in place of "default".
    Strings mirrors_of(const MirrorList& channel) const;
    Strings configured_mirrors(const std::string& name) const;

    Json m_values;
    std::vector<MirrorList> m_listed; ///< under `channels`
};

} // namespace envpack
