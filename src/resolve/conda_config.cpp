#include "resolve/conda_config.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
#include "manifest/channel.hpp"
#include "manifest/user_text.hpp"
#include "resolve/solver.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Every URL in the configuration, as the user wrote it.
Strings written_urls(const std::string& micromamba) {
    std::string text;
    for (const auto& line : words(run_process({{micromamba, "config", "sources"}}).out, "\n")) {
        if (const std::string file = url::locate(trim(before(line, " (invalid)")), "/"); fs::exists(file)) {
            text += read_user_text(file) + "\n";
            if (line.ends_with("(invalid)")) {
                report::warn(fmt::format("micromamba cannot read {}, so it is ignored", file),
                             "check its YAML");
            }
        }
    }
    for (const auto& [name, value] : current_variables()) {
        text += name.starts_with("CONDA_") || name.starts_with("MAMBA_") ? value + "\n" : "";
    }
    Strings urls = words(text, " \t\n\"',[]");
    std::erase_if(urls, [](const auto& word) { return !contains(word, "://"); });
    return urls;
}

/// micromamba prints passwords as stars, and variables as their values. Both are put back as written.
void restore_urls(Json& value, const Strings& written) {
    if (value.is_structured()) {
        std::for_each(value.begin(), value.end(), [&](Json& child) { restore_urls(child, written); });
    }
    for (const auto& original : value.is_string() ? written : Strings()) {
        std::string plain = without_credentials(original);
        for (const auto& name : url::variables_in(plain)) {
            plain = replace_all(plain, "${" + name + "}", variable(name.c_str()));
        }
        if (plain != original &&
            trim(plain, "/}") == trim(without_credentials(value.get<std::string>()), "/")) {
            value = trim(original, contains(original, "${") ? "" : "}");
        }
    }
}

} // namespace

CondaConfig::CondaConfig() : m_values(Json::object()) {
    const auto micromamba = find_solver("micromamba");
    if (!micromamba) {
        return;
    }
    const ProcessResult outcome = run_process({{*micromamba, "config", "list", "-a", "--json"}});
    if (!outcome.ok()) {
        throw Error(Exit::failure, "cannot read the conda configuration: micromamba " + outcome.summary(5),
                    "check .condarc with `micromamba config list`");
    }
    m_values = parse_json(outcome.out, "the output of `micromamba config list`", Exit::failure);
    restore_urls(m_values, written_urls(*micromamba));
    for (const auto& channel : strings_at(m_values, "channels")) {
        if (channel != "nodefaults") {
            add_channel(m_listed, channel, "/");
        }
    }
}

Strings CondaConfig::mirrors_of(const std::string& name) const {
    Strings mirrors = strings_at(member_of(m_values, "mirrored_channels"), name.c_str());
    for (const MirrorList& listed : m_listed) {
        append(mirrors, lower(listed.name) == lower(name) ? listed.mirrors : Strings());
    }
    const std::string custom =
        string_at(member_of(m_values, "custom_channels"), std::string(before(name, "/")).c_str());
    if (!custom.empty()) {
        mirrors.push_back(url::join(custom, name));
    }
    if (const std::string alias = string_at(m_values, "channel_alias"); mirrors.empty() && !alias.empty()) {
        mirrors.push_back(url::join(alias, name));
    }
    for (auto& mirror : mirrors) {
        mirror = url::locate(mirror, "/");
    }
    return mirrors;
}

void CondaConfig::expand_into(std::vector<Channel>& all, const MirrorList& channel, bool optional,
                              int depth) const {
    std::vector<MirrorList> members;
    if (channel.name == configured_channels) {
        members = m_listed.empty() ? std::vector<MirrorList>{{"conda-forge"}} : m_listed;
    } else if (channel.mirrors.empty()) {
        Strings texts = strings_at(member_of(m_values, "custom_multichannels"), channel.name.c_str());
        for (const auto& text :
             channel.name == "defaults" && texts.empty() ? strings_at(m_values, "default_channels") : texts) {
            add_channel(members, text, "/");
        }
        for (MirrorList& member :
             members) { // the user's own mirrors of "main" come before its default address
            for (const MirrorList& listed : m_listed) {
                if (listed.name == member.name) {
                    member.mirrors.insert(member.mirrors.begin(), listed.mirrors.begin(),
                                          listed.mirrors.end());
                }
            }
        }
    }
    if (!members.empty() && depth < 4) {
        for (const MirrorList& member : members) {
            expand_into(all, member, true, depth + 1);
        }
        return;
    }
    const Strings mirrors = channel.mirrors.empty() ? mirrors_of(channel.name) : channel.mirrors;
    auto same = std::find_if(all.begin(), all.end(), [&](const Channel& other) {
        return other.name == channel.name && (optional || other.optional);
    });
    if (same == all.end()) {
        same = all.insert(same, {{channel.name, {}}, optional});
    }
    for (const auto& mirror : mirrors) {
        for (const auto& one : mirror == default_index ? mirrors_of(channel.name) : Strings{mirror}) {
            add_unique(same->mirrors, one);
        }
    }
}

std::vector<Channel> CondaConfig::expand(const std::vector<MirrorList>& channels) const {
    std::vector<Channel> all;
    for (const MirrorList& channel : channels) {
        expand_into(all, channel, false, 0);
    }
    return all;
}

std::string CondaConfig::channel_priority() const {
    const Json& value = member_of(m_values, "channel_priority");
    return value == 0 || value == "disabled" ? "disabled"
           : value == 2 || value == "strict" ? "strict"
                                             : "flexible";
}

void CondaConfig::apply_to(NetworkSettings& settings) const {
    for (const auto& proxy : member_of(m_values, "proxy_servers").items()) {
        settings.proxies.emplace(proxy.key(), proxy.value());
    }
    if (const Json& verify = member_of(m_values, "ssl_verify"); verify.is_string() && fs::exists(verify)) {
        settings.ca_files.push_back(verify);
    }
}

} // namespace envpack
