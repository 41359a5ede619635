#include "resolve/sources.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"
#include "resolve/pip_config.hpp"

#include <algorithm>

namespace envpack {

Sources::Sources(const Manifest& manifest, const Cache& cache, Offline offline)
    : extra_indexes(manifest.pip.extra_indexes), find_links(manifest.pip.find_links), m_manifest(manifest) {
    NetworkSettings settings{offline == Offline::yes, manifest.ca_files, manifest.insecure_hosts};
    for (const char* name : {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}) {
        append(settings.ca_files, fs::exists(variable(name)) ? Strings{variable(name)} : Strings());
    }
    const CondaConfig conda;
    conda.apply_to(settings);
    channels = conda.expand(manifest.channels);
    channel_priority = conda.channel_priority();
    choose_indexes(settings);

    Strings& known = settings.known_urls = index_mirrors;
    const auto add = [&](const MirrorList& mirrored) { append(known, mirrored.mirrors); };
    std::for_each(channels.begin(), channels.end(), add);
    std::for_each(extra_indexes.begin(), extra_indexes.end(), add);
    std::for_each(find_links.begin(), find_links.end(), add);
    for (const ArchiveSpec& archive : manifest.archives) {
        append(known, archive.locations);
    }
    for (const Requirement& requirement : manifest.pip.packages) {
        known.push_back(requirement.location.substr(requirement.location.starts_with("git+") ? 4 : 0));
    }
    std::erase_if(known, [](const auto& location) { return !url::is_remote(location); });
    m_downloader.emplace(m_http.emplace(std::move(settings), cache), cache);
}

void Sources::choose_indexes(NetworkSettings& settings) {
    const PipConfig pip;
    pip.apply_to(settings);
    const PipSection& section = m_manifest.pip;
    if (section.packages.empty()) {
        return;
    }
    const bool no_index = has(section.flags, "--no-index");
    for (const auto& mirror :
         section.mirrors.empty() ? Strings{std::string(default_index)} : section.mirrors) {
        if (mirror == default_index) {
            for (const auto& location : pip.locations("find-links")) {
                find_links.push_back({"", {location}});
            }
            for (const auto& location : pip.no_index() ? Strings() : pip.locations("extra-index-url")) {
                extra_indexes.push_back({"", {location}});
            }
        }
        const std::string index = mirror != default_index ? mirror : pip.no_index() ? "" : pip.index();
        if (!no_index && !index.empty()) {
            add_unique(index_mirrors, index);
        }
    }
    if (no_index) {
        extra_indexes.clear();
    }
}

std::string project_page(std::string_view index, std::string_view name) {
    return url::join(index, name) + "/";
}

std::string Sources::hint_for(std::string_view location) const {
    return url::is_remote(location) ? m_http->hide_secrets(location)
                                    : path::normal(path::relative(url::locate(location, m_manifest.folder()),
                                                                  m_manifest.folder()));
}

std::string Sources::location_of(std::string_view hint) const {
    return url::locate(hint, m_manifest.folder());
}

Download Sources::from(const Artifact& pin, std::vector<DownloadSource> sources) const {
    const auto is_hint = [&](const DownloadSource& source) { return hint_for(source.location) == pin.url; };
    const Strings variables = url::variables_in(pin.url); // another person's token may not be ours to use
    if (!pin.url.empty() && std::none_of(sources.begin(), sources.end(), is_hint) && variables.empty()) {
        sources.push_back({location_of(pin.url)});
    }
    return {pin.file, pin.sha256, pin.size, std::move(sources),
            fmt::format("if the file has rightly changed, pin it anew: envpack lock MANIFEST --upgrade {}",
                        pin.name)};
}

Download Sources::wanted(const CondaPin& pin) const {
    std::vector<DownloadSource> sources;
    const bool named =
        std::any_of(channels.begin(), channels.end(), [&](const auto& c) { return c.name == pin.channel; });
    for (const Channel& channel : channels) {
        for (const auto& mirror : !named || channel.name == pin.channel ? channel.mirrors : Strings()) {
            sources.push_back({url::join(url::join(mirror, pin.subdir), pin.file)});
        }
    }
    return from(pin, std::move(sources));
}

Download Sources::wanted(const PipPin& pin) const {
    std::vector<DownloadSource> sources;
    for (const Requirement& requirement : m_manifest.pip.packages) {
        if (pin.direct && url::file_name(requirement.location) == pin.file) {
            sources.push_back({std::string(before(requirement.location, "#"))});
        }
    }
    for (const MirrorList& page : find_links) {
        for (const auto& mirror : page.mirrors) {
            sources.push_back({mirror, true});
        }
    }
    Strings indexes;
    for (const MirrorList& index : extra_indexes) {
        append(indexes, index.mirrors);
    }
    append(indexes, index_mirrors);
    for (const auto& index : pin.direct ? Strings() : indexes) {
        sources.push_back({project_page(index, pin.name), true});
    }
    return from(pin, std::move(sources));
}

Download Sources::wanted(const Artifact& archive) const {
    std::vector<DownloadSource> sources;
    for (const ArchiveSpec& request : m_manifest.archives) {
        for (const auto& location : request.name == archive.name ? request.locations : Strings()) {
            sources.push_back({location});
        }
    }
    return from(archive, std::move(sources));
}

} // namespace envpack
