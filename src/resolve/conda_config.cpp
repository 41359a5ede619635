#include "resolve/conda_config.hpp"

#include "base/fs.hpp"
#include "fetch/url.hpp"
#include "manifest/channel.hpp"

namespace envpack {
namespace {

/// A multichannel may list itself, so its expansion needs an end.
constexpr size_t deepest_multichannel = 4;

// micromamba may print `channel_priority` as a number.
constexpr int disabled_priority = 0;
constexpr int strict_priority = 2;

/// Two channels of one name are the same channel, unless the manifest lists both.
Channel& find_or_add_channel(std::vector<Channel>& all, const std::string& name, bool optional) {
    for (Channel& channel : all) {
        if (channel.name == name && (optional || channel.optional)) {
            channel.optional = channel.optional && optional;
            return channel;
        }
    }
    Channel& added = all.emplace_back();
    added.name = name;
    added.optional = optional;
    return added;
}

} // namespace

CondaConfig::CondaConfig(Defaults defaults) : m_values(conda_settings(defaults)) {
    for (const auto& channel : strings_at(m_values, "channels")) {
        if (channel != "nodefaults") {
            add_channel(m_listed, channel, "/");
        }
    }
}

Strings CondaConfig::configured_mirrors(const std::string& name) const {
    Strings mirrors = strings_at(member_of(m_values, "mirrored_channels"), name.c_str());
    for (const MirrorList& listed : m_listed) {
        if (lower(listed.name) == lower(name)) {
            append(mirrors, listed.mirrors);
        }
    }
    const std::string without_label(before(name, "/"));
    const std::string custom = string_at(member_of(m_values, "custom_channels"), without_label.c_str());
    if (!custom.empty()) {
        mirrors.push_back(url::join(custom, name));
    }
    const std::string alias = string_at(m_values, "channel_alias");
    if (mirrors.empty() && !alias.empty()) {
        mirrors.push_back(url::join(alias, name));
    }
    for (auto& mirror : mirrors) {
        mirror = url::locate(mirror, "/");
    }
    return mirrors;
}

Strings CondaConfig::mirrors_of(const MirrorList& channel) const {
    if (channel.mirrors.empty()) {
        return configured_mirrors(channel.name);
    }
    Strings mirrors;
    for (const auto& mirror : channel.mirrors) {
        if (mirror == default_index) {
            append(mirrors, configured_mirrors(channel.name));
        } else {
            mirrors.push_back(mirror);
        }
    }
    return mirrors;
}

std::vector<MirrorList> CondaConfig::multichannel_members(const std::string& name) const {
    Strings names_or_urls = strings_at(member_of(m_values, "custom_multichannels"), name.c_str());
    if (names_or_urls.empty() && name == "defaults") {
        names_or_urls = strings_at(m_values, "default_channels");
    }
    std::vector<MirrorList> members;
    for (const auto& name_or_url : names_or_urls) {
        add_channel(members, name_or_url, "/");
    }
    // The user's own mirrors of a member such as "main" come before its default address.
    for (MirrorList& member : members) {
        for (const MirrorList& listed : m_listed) {
            if (listed.name == member.name) {
                member.mirrors.insert(member.mirrors.begin(), listed.mirrors.begin(), listed.mirrors.end());
            }
        }
    }
    return members;
}

std::vector<MirrorList> CondaConfig::members_of(const MirrorList& channel) const {
    if (channel.name == configured_channels) {
        if (m_listed.empty()) {
            return {MirrorList{.name = "conda-forge"}};
        }
        return m_listed;
    }
    if (channel.mirrors.empty()) {
        return multichannel_members(channel.name);
    }
    return {};
}

Strings CondaConfig::mirrors_named(const std::string& name) const {
    Strings mirrors;
    for (const MirrorList& member : multichannel_members("defaults")) {
        if (member.name == name) {
            mirrors = member.mirrors;
        }
    }
    append(mirrors, configured_mirrors(name));
    return mirrors;
}

void CondaConfig::expand_into(std::vector<Channel>& all, const MirrorList& channel, Strings groups) const {
    const std::vector<MirrorList> members = members_of(channel);
    if (!members.empty() && groups.size() < deepest_multichannel) {
        groups.push_back(channel.name);
        for (const MirrorList& member : members) {
            expand_into(all, member, groups);
        }
        return;
    }
    Channel& expanded = find_or_add_channel(all, channel.name, /*optional=*/!groups.empty());
    append(expanded.groups, groups);
    const bool only_repeats_manifest = !expanded.optional && has(groups, configured_channels);
    if (only_repeats_manifest) {
        return;
    }
    for (const auto& mirror : mirrors_of(channel)) {
        add_unique(expanded.mirrors, mirror);
    }
}

std::vector<Channel> CondaConfig::expand(const std::vector<MirrorList>& channels) const {
    std::vector<Channel> all;
    for (const MirrorList& channel : channels) {
        expand_into(all, channel, /*groups=*/{});
    }
    return all;
}

std::string CondaConfig::channel_priority() const {
    const Json& value = member_of(m_values, "channel_priority");
    if (value == disabled_priority || value == "disabled") {
        return "disabled";
    }
    if (value == strict_priority || value == "strict") {
        return "strict";
    }
    return "flexible";
}

void CondaConfig::apply_to(NetworkSettings& settings) const {
    for (const auto& proxy : member_of(m_values, "proxy_servers").items()) {
        settings.proxies.emplace(proxy.key(), proxy.value());
    }
    const Json& verify = member_of(m_values, "ssl_verify"); // a boolean, or the path of a CA file
    if (verify.is_string() && fs::exists(verify)) {
        settings.ca_files.push_back(verify);
    }
}

} // namespace envpack
