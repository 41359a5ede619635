#include "resolve/foreign_pins.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/report.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url.hpp"
#include "manifest/version.hpp"
#include "resolve/pinned_layers.hpp"
#include "resolve/pip_files.hpp"

#include <algorithm>

namespace envpack {
namespace {

// Minor versions of Python 3, and a patch level that none has reached.
constexpr int oldest_python = 6;
constexpr int newest_python = 30;
constexpr int highest_patch = 40;

/// A pin that still lacks its SHA-256, and what the lock says of its file instead.
struct UnhashedPin {
    Artifact* pin = nullptr;
    Download download;
    Strings other_hashes;
    std::string origin;
};

void hash_by_download(std::vector<UnhashedPin> unhashed, BuildContext& context) {
    if (unhashed.empty()) {
        return;
    }
    std::vector<Download> downloads;
    for (UnhashedPin& one : unhashed) {
        one.download.sha256.reset();
        downloads.push_back(one.download);
    }
    const std::vector<Digest> digests =
        context.sources().downloader().fetch_all(downloads, context.workers.count());
    for (size_t i = 0; i < unhashed.size(); ++i) {
        const std::string file = context.cache.download(digests[i]);
        for (const auto& given : unhashed[i].other_hashes) {
            const std::string algorithm(before(given, ":"));
            const std::string actual = hash_of_file(file, algorithm);
            if (actual != after(given, ":")) {
                throw Error(Exit::damaged,
                            fmt::format("{}: {} has the hash {}:{}, and not the locked one",
                                        unhashed[i].origin, unhashed[i].pin->file, algorithm, actual),
                            "try another mirror; if the file has rightly changed, lock the project again");
            }
        }
        unhashed[i].pin->sha256 = digests[i];
        unhashed[i].pin->size = fs::status(file).size;
    }
}

CondaPin start_conda_pin(const LockedCondaPackage& package, const Sources& sources) {
    CondaPin pin;
    pin.name = package.name;
    pin.version = package.version;
    pin.file = package.file.name;
    pin.sha256 = package.file.sha256.value_or(Digest());
    pin.size = package.file.size;
    pin.url = sources.hint_for(package.file.location);
    pin.build = package.build;
    pin.channel = package.channel;
    pin.subdir = package.subdir;
    pin.depends = package.depends.value_or(Strings());
    pin.constrains = package.constrains;
    return pin;
}

/// `pins` runs beside the lock's packages.
void complete_from_files(std::vector<CondaPin>& pins, const ForeignLock& lock, BuildContext& context) {
    PinnedLayers layers(context);
    std::vector<CondaPin*> incomplete;
    for (size_t i = 0; i < pins.size(); ++i) {
        if (!lock.conda[i].depends || pins[i].subdir.empty()) {
            incomplete.push_back(&pins[i]);
            layers.add(pins[i]);
        }
    }
    layers.make();
    for (CondaPin* pin : incomplete) {
        read_json(layers.of(*pin)->facts.conda_index, "the index of " + pin->file, Exit::damaged,
                  [&](const Json& index) {
                      pin->depends = strings_at(index, "depends");
                      pin->constrains = strings_at(index, "constrains");
                      if (pin->subdir.empty()) {
                          pin->subdir = string_at(index, "subdir") == "noarch"
                                            ? "noarch"
                                            : context.manifest.target.subdir;
                      }
                  });
    }
}

template <typename Package>
void refuse_repeats(const std::vector<Package>& packages) {
    std::map<std::string, const Package*> seen;
    for (const Package& package : packages) {
        if (!seen.emplace(package.name, &package).second) {
            throw mistake(package.origin,
                          fmt::format("it has {} twice for the target, as {} and {}", package.name,
                                      seen.at(package.name)->version, package.version),
                          "select only one of the groups or extras that conflict, or lock the project again");
        }
    }
}

bool is_in_ranges(const std::string& python, const Strings& ranges) {
    return ranges.empty() || std::ranges::any_of(ranges, [&](const std::string& range) {
               return version_meets(python, range);
           });
}

Error nothing_for_target(const Candidate& candidate, const WheelTarget& target) {
    Strings tags;
    for (const CandidateFile& file : candidate.files) {
        const Strings fields = split(before(file.name, ".whl"), '-');
        if (fields.size() > 3) {
            add_unique(tags, join(Strings(fields.end() - 3, fields.end()), "-"));
        }
    }
    std::stable_partition(tags.begin(), tags.end(), [&](const std::string& tag) {
        return contains(tag, lower(target.platform->machine));
    });
    std::string cause = fmt::format("{} {} has no locked file for Python {} on {}", candidate.name,
                                    candidate.version, major_minor(target.python), target.system());
    if (!tags.empty()) {
        cause += ", only for " + join_some(tags);
    }
    return mistake(
        candidate.origin, cause,
        "choose another Python with --python, raise target.glibc if the server's is newer, or lock "
        "a version that has a wheel for the server");
}

void warn_if_only_sdist_fits(const Candidate& candidate, const CandidateFile& best,
                             const WheelTarget& target) {
    if (!best.is_wheel() && std::ranges::any_of(candidate.files, &CandidateFile::is_wheel)) {
        report::warn(
            fmt::format("{} {} has no locked wheel for Python {} on {}, so it is built from its source",
                        candidate.name, candidate.version, major_minor(target.python), target.system()),
            "choose another Python with --python, or lock a version that has a wheel for the server");
    }
}

/// Its hash is blank if the lock has no SHA-256.
PipPin pin_of_locked_file(const Candidate& candidate, const CandidateFile& file, const Sources& sources) {
    PipPin pin = start_pip_pin(candidate, file);
    if (pin.version.empty()) {
        pin.version = version_of_file(file.name);
    }
    if (url::is_remote(file.location)) {
        pin.url = url::without_login(file.location);
    } else if (!file.location.empty()) {
        pin.url = sources.hint_for(file.location);
    }
    pin.sha256 = file.sha256.value_or(Digest());
    return pin;
}

/// How badly the lock suits one version of Python. Earlier fields count first.
struct PythonCost {
    size_t missing = 0;
    size_t compiled = 0;

    auto operator<=>(const PythonCost&) const = default;
};

std::optional<PythonCost> cost_of(const ForeignLock& lock, const WheelTarget& target) {
    PythonCost cost;
    try {
        for (const Candidate& candidate : lock.pip_for(target.python)) {
            const CandidateFile* file = best_pip_file(candidate, target);
            if (file == nullptr && candidate.location.empty()) {
                ++cost.missing;
            } else if (file != nullptr && !file->is_wheel()) {
                ++cost.compiled;
            }
        }
    } catch (const Error&) { // if no version does better, the one that is chosen meets the same error
        return std::nullopt;
    }
    return cost;
}

} // namespace

std::vector<CondaPin> foreign_conda_pins(const ForeignLock& lock, BuildContext& context) {
    refuse_repeats(lock.conda);
    std::vector<CondaPin> pins;
    for (const LockedCondaPackage& package : lock.conda) {
        pins.push_back(start_conda_pin(package, context.sources()));
    }
    std::vector<UnhashedPin> unhashed;
    for (size_t i = 0; i < pins.size(); ++i) {
        const LockedCondaPackage& package = lock.conda[i];
        if (!package.file.sha256) {
            unhashed.push_back({.pin = &pins[i],
                                .download = context.sources().download_for(pins[i]),
                                .other_hashes = package.file.other_hashes,
                                .origin = package.origin});
        }
    }
    hash_by_download(std::move(unhashed), context);
    complete_from_files(pins, lock, context);
    std::ranges::sort(pins, pin_name_less);
    return pins;
}

std::vector<PipPin> foreign_pip_pins(const ForeignLock& lock, const WheelTarget& target,
                                     BuildContext& context) {
    if (!is_in_ranges(target.python, lock.python_ranges)) {
        throw Error(Exit::usage,
                    fmt::format("cannot use {}: it is for Python {}, and not for {}",
                                context.manifest.from->file, join(lock.python_ranges, " or "), target.python),
                    "choose another with --python, or with `python:` in a manifest");
    }
    const std::vector<Candidate> candidates = lock.pip_for(target.python);
    refuse_repeats(candidates);
    Sources& sources = context.sources();
    std::vector<PipPin> pins;
    pins.reserve(candidates.size()); // `unhashed` points into it
    std::vector<UnhashedPin> unhashed;
    for (const Candidate& candidate : candidates) {
        check_candidate(candidate);
        if (!candidate.commit.empty()) {
            pins.push_back(pin_commit(candidate, sources));
            continue;
        }
        if (!candidate.location.empty()) {
            pins.push_back(pin_folder(candidate, candidate.location, sources));
            continue;
        }
        const CandidateFile* file = best_pip_file(candidate, target);
        if (file == nullptr) {
            throw nothing_for_target(candidate, target);
        }
        warn_if_only_sdist_fits(candidate, *file, target);
        PipPin& pin = pins.emplace_back(pin_of_locked_file(candidate, *file, sources));
        if (!file->sha256) {
            Download download = sources.download_for(pin);
            if (file->other_hashes.empty() && !pin.url.empty()) { // nothing could tell a namesake from it
                download.sources = {{.location = file->location}};
            }
            unhashed.push_back({.pin = &pin,
                                .download = download,
                                .other_hashes = file->other_hashes,
                                .origin = candidate.origin});
        }
    }
    hash_by_download(std::move(unhashed), context);
    std::ranges::sort(pins, pin_name_less);
    return pins;
}

std::string pythons_for(const ForeignLock& lock, const Target& target) {
    std::optional<PythonCost> lowest;
    Strings best;
    for (int minor = oldest_python; minor <= newest_python; ++minor) {
        const auto version = [&](int patch) { return fmt::format("3.{}.{}", minor, patch); };
        int patch = highest_patch;
        while (patch >= 0 && !is_in_ranges(version(patch), lock.python_ranges)) {
            --patch;
        }
        const WheelTarget wheels{
            .python = version(patch), .glibc = target.glibc, .platform = &target.platform()};
        const std::optional<PythonCost> cost = patch < 0 ? std::nullopt : cost_of(lock, wheels);
        if (!cost || (lowest && *cost > *lowest)) {
            continue;
        }
        if (cost != lowest) {
            best.clear();
            lowest = cost;
        }
        best.push_back(fmt::format(">=3.{}.0,<{}", minor, version(patch + 1)));
    }
    return join(best, "|");
}

} // namespace envpack
