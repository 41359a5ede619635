#include "manifest/foreign/pylock.hpp"

#include "base/path.hpp"
#include "fetch/url.hpp"
#include "known/packages.hpp"
#include "manifest/foreign/pyproject.hpp"
#include "manifest/version.hpp"
#include "package/metadata.hpp"

#include <algorithm>

namespace envpack {
namespace {

struct PylockPackage {
    Candidate candidate;
    std::string marker;
    std::string requires_python;
};

std::string pylock_location(const Yaml& source, const std::string& folder) {
    if (!source["url"].is_absent()) {
        return url::locate(source["url"].text(), folder);
    }
    return path::normal(path::join(folder, source["path"].text()));
}

CandidateFile pylock_file(const Yaml& source, const std::string& folder) {
    CandidateFile file{.name = source["name"].text(),
                       .location = pylock_location(source, folder),
                       .size = source["size"].number().value_or(0),
                       .day = source["upload-time"].text()};
    if (file.name.empty()) {
        file.name = url::file_name(file.location);
    }
    const Yaml hashes = source["hashes"];
    for (const Yaml& hash : hashes.entries()) {
        file.add_hash(hash.key(), hash.text(), hash.origin());
    }
    return file;
}

Candidate pylock_candidate(const Yaml& package, const std::string& folder) {
    Candidate candidate{.name = package_name_in(package["name"]),
                        .version = package["version"].text(),
                        .origin = package.origin()};
    for (const Yaml& wheel : package["wheels"].items()) {
        candidate.files.push_back(pylock_file(wheel, folder));
    }
    // Beside its wheels, a package has at most one of these.
    for (const std::string_view kind : {"sdist", "archive", "directory", "vcs"}) {
        const Yaml source = package[kind];
        if (source.is_absent()) {
            continue;
        }
        candidate.direct = kind != "sdist";
        candidate.subdirectory = path::normal(source["subdirectory"].text());
        if (kind == "sdist" || kind == "archive") {
            candidate.files.push_back(pylock_file(source, folder));
        } else {
            candidate.location = pylock_location(source, folder);
        }
        if (kind == "vcs") {
            if (source["type"].text() != "git") {
                throw source.error(fmt::format("{} is in a repository that is not git's", candidate.name),
                                   "check it out, and lock the folder instead");
            }
            candidate.commit = source["commit-id"].required_text();
        }
    }
    return candidate;
}

Strings normal_names_in(const Yaml& list) {
    Strings names;
    for (const auto& name : list.texts()) {
        add_unique(names, normal_name(name));
    }
    return names;
}

/// The default groups that are not for development, and those that were asked for.
MarkerEnvironment pylock_selection(const Yaml& root, const ProjectSource& source, const Platform& platform) {
    Strings groups = normal_names_in(root["default-groups"]);
    Strings known_groups = normal_names_in(root["dependency-groups"]);
    for (const auto& group : groups) {
        add_unique(known_groups, group);
    }
    source.check_selection(known_groups, normal_names_in(root["extras"]));
    std::erase_if(groups, is_development_group);
    append(groups, source.groups);
    return {.platform = &platform, .extras = source.extras, .groups = groups};
}

} // namespace

void require_environment(const Yaml& list, const MarkerEnvironment& environment) {
    const Strings markers = list.texts();
    const std::string origin = list.origin();
    const auto holds = [&](const std::string& marker) { return marker_holds(marker, environment, origin); };
    if (!markers.empty() && std::ranges::none_of(markers, holds)) {
        throw mistake(origin,
                      fmt::format("it has no package for Python {} on {}, only for {}", environment.python,
                                  environment.platform->subdir, join(markers, "; or ")),
                      "lock the project for the server too");
    }
}

std::vector<Candidate> pylock_candidates(const Yaml& root, const std::string& folder) {
    std::vector<Candidate> candidates;
    for (const Yaml& package : root["packages"].items()) {
        candidates.push_back(pylock_candidate(package, folder));
    }
    return candidates;
}

ForeignLock read_pylock(const Yaml& root, const std::string& folder, const ProjectSource& source,
                        const Platform& platform) {
    const std::string version = root["lock-version"].required_text();
    if (major_minor(version) != "1.0" && version != "1") {
        throw unknown_format_version(root["lock-version"].origin(), version, "1.0");
    }
    std::vector<PylockPackage> packages;
    for (const Yaml& package : root["packages"].items()) {
        packages.push_back({.candidate = pylock_candidate(package, folder),
                            .marker = package["marker"].text(),
                            .requires_python = package["requires-python"].text()});
    }
    const MarkerEnvironment selection = pylock_selection(root, source, platform);
    const auto pip_for = [root, packages, selection](const std::string& python) {
        MarkerEnvironment environment = selection;
        environment.python = python;
        require_environment(root["environments"], environment);
        std::vector<Candidate> chosen;
        for (const auto& [candidate, marker, requires_python] : packages) {
            if (!marker_holds(marker, environment, candidate.origin)) {
                continue;
            }
            if (!version_meets(python, requires_python)) {
                throw mistake(candidate.origin,
                              fmt::format("{} needs Python {}, and the target's is {}", candidate.name,
                                          requires_python, python),
                              "choose another with --python");
            }
            chosen.push_back(candidate);
        }
        return chosen;
    };
    return {.python_ranges = root["requires-python"].texts(), .pip_for = pip_for};
}

} // namespace envpack
