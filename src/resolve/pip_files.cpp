#include "resolve/pip_files.hpp"

#include "base/fs.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url.hpp"
#include "manifest/project.hpp"
#include "resolve/given_hashes.hpp"

#include <algorithm>

namespace envpack {
namespace {

PipPin pin_of_candidate(const Candidate& candidate) {
    PipPin pin;
    pin.name = candidate.name;
    pin.version = candidate.version;
    pin.direct = candidate.direct;
    pin.commit = candidate.commit;
    pin.subdirectory = candidate.subdirectory;
    return pin;
}

Digest sha256_of_candidate(const CandidateFile& file, Downloader& downloader) {
    if (file.sha256) {
        return *file.sha256;
    }
    const DownloadSource source{.location = file.location};
    return downloader.fetch({.file = file.name, .size = file.size, .sources = {source}});
}

bool is_written(const CandidateFile& file, const Manifest& manifest) {
    return std::ranges::any_of(manifest.pip.all_requirements(), [&](const Requirement* requirement) {
        return names_file(requirement->location, file.name);
    });
}

/// All of a pin but its hash.
PipPin pin_without_hash(const Candidate& candidate, const CandidateFile& file, const Sources& sources) {
    PipPin pin = start_pip_pin(candidate, file);
    pin.url = sources.hint_for(file.location);
    return pin;
}

/// The best file that has one of the hashes. Files are downloaded only where the index does not tell.
std::optional<PipPin> pin_with_given_hash(Candidate candidate, const Requirement& given,
                                          const WheelTarget& target, Sources& sources) {
    while (const CandidateFile* file = best_pip_file(candidate, target)) {
        PipPin pin = pin_without_hash(candidate, *file, sources);
        pin.sha256 = sha256_of_candidate(*file, sources.downloader());
        if (has_given_hash(given, pin, sources)) {
            return pin;
        }
        std::erase_if(candidate.files, [&](const CandidateFile& other) { return other.name == pin.file; });
    }
    return std::nullopt;
}

} // namespace

const CandidateFile* best_pip_file(const Candidate& candidate, const WheelTarget& target) {
    const CandidateFile* first_sdist = nullptr;
    const CandidateFile* best_wheel = nullptr;
    WheelRank best_rank;
    for (const CandidateFile& file : candidate.files) {
        if (!file.is_wheel() && first_sdist == nullptr) {
            first_sdist = &file;
        }
        const std::optional<WheelRank> rank = target.rank(file.name);
        if (rank && (best_wheel == nullptr || *rank < best_rank)) {
            best_wheel = &file;
            best_rank = *rank;
        }
    }
    return best_wheel != nullptr ? best_wheel : first_sdist;
}

std::string version_of_file(std::string_view name) {
    if (name.ends_with(".whl")) {
        return std::string(before(after(name, "-"), "-"));
    }
    const std::string_view stem = before(before(name, ".tar"), ".zip");
    return std::string(stem.substr(stem.rfind('-') + 1));
}

PipPin start_pip_pin(const Candidate& candidate, const CandidateFile& file) {
    PipPin pin = pin_of_candidate(candidate);
    pin.source = file.is_wheel() ? PipSource::wheel : PipSource::sdist;
    pin.file = file.name;
    pin.size = file.size;
    return pin;
}

PipPin pin_commit(const Candidate& candidate, const Sources& sources) {
    PipPin pin = pin_of_candidate(candidate);
    pin.source = PipSource::git;
    pin.url = sources.hint_for(candidate.location);
    pin.sha256 = sha256(pin.commit + pin.subdirectory);
    return pin;
}

PipPin pin_folder(const Candidate& candidate, const std::string& folder, const Sources& sources) {
    if (!fs::is_folder(folder)) {
        throw mistake(
            candidate.origin,
            fmt::format("{} is the project in {}, and there is no such folder", candidate.name, folder),
            "use the lock in the project's own folder");
    }
    PipPin pin = pin_of_candidate(candidate);
    pin.source = PipSource::folder;
    pin.url = sources.hint_for(folder);
    pin.sha256 = project_files(folder, sources.manifest()).digest();
    return pin;
}

PipPin pin_pip_file(const Candidate& candidate, const Manifest& manifest, const PipProblem& problem,
                    Sources& sources) {
    const CandidateFile* file = best_pip_file(candidate, problem.target);
    if (file == nullptr) {
        throw Error(Exit::usage,
                    fmt::format("cannot use {} {}: none of its files is for Python {} on {}", candidate.name,
                                candidate.version, problem.target.python, problem.target.system()),
                    "ask for another version of it, or of Python");
    }
    PipPin pin = pin_without_hash(candidate, *file, sources);
    if (pin.direct && url::is_remote(file->location) && !is_written(*file, manifest)) {
        pin.url = url::without_login(file->location);
    }
    const Requirement* given = requirement_with_hashes(manifest.pip, pin);

    const PipPin* old_pin = find_pin(problem.preferred, candidate.name);
    const bool is_same_file = old_pin != nullptr && old_pin->file == file->name;
    if (is_same_file && url::is_remote(file->location) && given == nullptr) {
        PipPin kept = *old_pin; // with its old hash, so that a mirror cannot swap the bytes behind a pin
        if (pin.direct) {
            kept.url = pin.url;
        }
        return kept;
    }
    if (given != nullptr) {
        if (auto matching = pin_with_given_hash(candidate, *given, problem.target, sources)) {
            return *matching;
        }
    }
    pin.sha256 = sha256_of_candidate(*file, sources.downloader());
    if (given != nullptr) {
        throw wrong_hash(*given, pin);
    }
    return pin;
}

} // namespace envpack
