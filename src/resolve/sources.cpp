#include "resolve/sources.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"
#include "resolve/conda_config.hpp"
#include "resolve/pip_config.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The certificate authorities that other tools' variables name.
Strings ca_files_from_variables() {
    Strings files;
    for (const char* name : {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}) {
        const std::string file = variable(name);
        if (fs::exists(file)) {
            files.push_back(file);
        }
    }
    return files;
}

Strings all_mirrors(const std::vector<MirrorList>& lists) {
    Strings mirrors;
    for (const MirrorList& list : lists) {
        append(mirrors, list.mirrors);
    }
    return mirrors;
}

std::string_view without_git_prefix(std::string_view location) {
    return location.starts_with("git+") ? after(location, "git+") : location;
}

} // namespace

Sources::Sources(const Manifest& manifest, const Cache& cache, Offline offline)
    : extra_indexes(manifest.pip.extra_indexes), find_links(manifest.pip.find_links), m_manifest(manifest) {
    NetworkSettings settings{.offline = offline == Offline::yes,
                             .ca_files = manifest.ca_files,
                             .insecure_hosts = manifest.insecure_hosts};
    append(settings.ca_files, ca_files_from_variables());

    const CondaConfig conda;
    conda.apply_to(settings);
    channels = conda.expand(manifest.channels);
    channel_priority = conda.channel_priority();

    const PipConfig pip;
    pip.apply_to(settings);
    if (!manifest.pip.packages.empty()) {
        choose_indexes(pip);
    }

    settings.known_urls = known_urls();
    m_http.emplace(std::move(settings), cache);
    m_downloader.emplace(*m_http, cache);
}

void Sources::choose_indexes(const PipConfig& config) {
    Strings mirrors = m_manifest.pip.mirrors;
    if (mirrors.empty()) {
        mirrors.emplace_back(default_index);
    }
    for (const auto& mirror : mirrors) {
        if (mirror == default_index) {
            add_configured_indexes(config);
        } else if (!mirror.empty()) {
            add_unique(index_mirrors, mirror);
        }
    }
    if (has(m_manifest.pip.flags, "--no-index")) {
        index_mirrors.clear();
        extra_indexes.clear();
    }
}

void Sources::add_configured_indexes(const PipConfig& config) {
    for (const auto& location : config.find_links()) {
        find_links.push_back({.mirrors = {location}});
    }
    if (config.no_index()) {
        return;
    }
    for (const auto& location : config.extra_indexes()) {
        extra_indexes.push_back({.mirrors = {location}});
    }
    const std::string index = config.index();
    if (!index.empty()) {
        add_unique(index_mirrors, index);
    }
}

Strings Sources::known_urls() const {
    Strings locations = index_mirrors;
    for (const Channel& channel : channels) {
        append(locations, channel.mirrors);
    }
    append(locations, all_mirrors(extra_indexes));
    append(locations, all_mirrors(find_links));
    for (const ArchiveSpec& archive : m_manifest.archives) {
        append(locations, archive.locations);
    }
    for (const Requirement& requirement : m_manifest.pip.packages) {
        locations.emplace_back(without_git_prefix(requirement.location));
    }
    std::erase_if(locations, [](const std::string& location) { return !url::is_remote(location); });
    return locations;
}

std::string project_page(std::string_view index, std::string_view name) {
    return url::join(index, name) + "/";
}

std::string conda_package_url(std::string_view mirror, const CondaPin& pin) {
    return url::join(url::join(mirror, pin.subdir), pin.file);
}

std::string Sources::hint_for(std::string_view location) const {
    if (url::is_remote(location)) {
        return m_http->hide_secrets(location);
    }
    const std::string folder = m_manifest.folder();
    const std::string absolute = url::locate(location, folder);
    return path::normal(path::relative(absolute, folder));
}

std::string Sources::location_of(std::string_view hint) const {
    return url::locate(hint, m_manifest.folder());
}

Download Sources::download_of(const Artifact& pin, std::vector<DownloadSource> sources) const {
    const auto is_the_hint = [&](const DownloadSource& source) {
        return hint_for(source.location) == pin.url;
    };
    // A variable in the hint may stand for the token of whoever made the lock, which is not ours to use.
    const bool hint_has_variables = !url::variables_in(pin.url).empty();
    if (!pin.url.empty() && std::ranges::none_of(sources, is_the_hint) && !hint_has_variables) {
        sources.push_back({.location = location_of(pin.url)});
    }
    return {
        .file = pin.file,
        .sha256 = pin.sha256,
        .size = pin.size,
        .sources = std::move(sources),
        .mismatch_hint = fmt::format(
            "if the file has rightly changed, pin it anew: envpack lock MANIFEST --upgrade {}", pin.name)};
}

Download Sources::download_for(const CondaPin& pin) const {
    // If no channel has the name that the pin remembers, any of them may have the file.
    const auto is_its_channel = [&](const Channel& channel) { return channel.name == pin.channel; };
    const bool try_every_channel = std::ranges::none_of(channels, is_its_channel);
    std::vector<DownloadSource> sources;
    for (const Channel& channel : channels) {
        if (try_every_channel || is_its_channel(channel)) {
            for (const auto& mirror : channel.mirrors) {
                sources.push_back({.location = conda_package_url(mirror, pin)});
            }
        }
    }
    return download_of(pin, std::move(sources));
}

Download Sources::download_for(const PipPin& pin) const {
    std::vector<DownloadSource> sources;
    for (const Requirement& requirement : m_manifest.pip.packages) {
        if (pin.direct && url::file_name(requirement.location) == pin.file) {
            const std::string without_fragment(before(requirement.location, "#"));
            sources.push_back({.location = without_fragment});
        }
    }
    for (const auto& page : all_mirrors(find_links)) {
        sources.push_back({.location = page, .is_page = true});
    }
    if (!pin.direct) {
        Strings indexes = all_mirrors(extra_indexes);
        append(indexes, index_mirrors);
        for (const auto& index : indexes) {
            sources.push_back({.location = project_page(index, pin.name), .is_page = true});
        }
    }
    return download_of(pin, std::move(sources));
}

Download Sources::download_for(const Artifact& archive) const {
    std::vector<DownloadSource> sources;
    for (const ArchiveSpec& spec : m_manifest.archives) {
        if (spec.name == archive.name) {
            for (const auto& location : spec.locations) {
                sources.push_back({.location = location});
            }
        }
    }
    return download_of(archive, std::move(sources));
}

} // namespace envpack
