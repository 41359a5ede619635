#include "resolve/local_channels.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/repodata.hpp"
#include "resolve/repodata_files.hpp"

namespace envpack {
namespace {

/// A name for the channel's copy in `folder`. `number` tells it from one that is taken, or that has a meaning
/// for micromamba.
std::string alias_for(const Channel& channel, const std::string& folder, size_t number) {
    const std::string ascii_name = percent_encode(channel.name, "-_/:.");
    std::string alias = join(words(ascii_name, "%/:."), "-");
    if (alias == "defaults" || fs::exists(path::join(folder, alias))) {
        alias += std::to_string(number);
    }
    return alias;
}

void warn_of_unread_channels(const std::vector<Error>& failures) {
    for (const Error& failure : failures) {
        report::warn(failure.what(), "it is left out; remove it from .condarc if it is gone for good");
    }
}

} // namespace

const LocalChannel* LocalChannels::find_by_name(std::string_view name) const {
    for (const LocalChannel& copy : copies) {
        if (copy.name == name) {
            return &copy;
        }
    }
    return nullptr;
}

const LocalChannel* LocalChannels::find_by_alias(std::string_view alias) const {
    for (const LocalChannel& copy : copies) {
        if (copy.alias == alias) {
            return &copy;
        }
    }
    return nullptr;
}

LocalChannels copy_channels(Sources& sources, const Cache& cache, const Manifest& manifest,
                            const std::string& folder) {
    std::vector<LocalChannel> copies;
    std::vector<Error> failures;
    const std::string& subdir = manifest.target.subdir;
    for (const Channel& channel : sources.channels) {
        const std::string alias = alias_for(channel, folder, copies.size());
        report::step("Reading the channel " + channel.name);
        try {
            const std::string mirror = fetch_channel(channel.name, channel.mirrors, subdir,
                                                     path::join(folder, alias), sources.http(), cache);
            LocalChannel copy{
                .name = channel.name, .alias = alias, .mirror = mirror, .groups = channel.groups};
            for (const auto& part : Strings{subdir, "noarch"}) {
                copy.index_files.push_back(fmt::format("{}/{}/{}/repodata.json", folder, alias, part));
                if (!manifest.as_of.empty()) {
                    cut_repodata_at(copy.index_files.back(), manifest.as_of);
                }
            }
            copies.push_back(copy);
        } catch (const Error& error) {
            if (!channel.optional) {
                throw;
            }
            failures.push_back(error);
        }
    }
    if (copies.empty() && !failures.empty()) {
        const Error last = failures.back();
        failures.pop_back();
        warn_of_unread_channels(failures);
        throw last;
    }
    warn_of_unread_channels(failures);
    return {.copies = std::move(copies), .complete = failures.empty()};
}

} // namespace envpack
