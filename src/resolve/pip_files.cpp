#include "resolve/pip_files.hpp"

#include "fetch/url.hpp"

namespace envpack {
namespace {

bool asks_for_candidate(const Requirement& requirement, const Candidate& candidate) {
    if (requirement.name.empty()) {
        return url::file_name(requirement.location) == candidate.files.at(0).name;
    }
    // A list may have one line for each marker. The line that applied is the one with the chosen version.
    const bool applies = requirement.marker.empty() || contains(requirement.specifier, candidate.version);
    return requirement.name == candidate.name && applies;
}

/// The last of the requirements that gives hashes for the candidate. Null if none does.
const Requirement* last_with_hashes(const std::vector<Requirement>& requirements,
                                    const Candidate& candidate) {
    const Requirement* last = nullptr;
    for (const Requirement& requirement : requirements) {
        if (asks_for_candidate(requirement, candidate) && !requirement.hashes.empty()) {
            last = &requirement;
        }
    }
    return last;
}

/// A package's own line beats a constraint.
const Requirement* requirement_with_hashes(const PipSection& pip, const Candidate& candidate) {
    const Requirement* package = last_with_hashes(pip.packages, candidate);
    return package != nullptr ? package : last_with_hashes(pip.constraints, candidate);
}

/// If no file has one of the hashes, the best file is still chosen, so that the error can name it.
const CandidateFile& choose_pip_file(const Candidate& candidate, const WheelTarget& target,
                                     const Requirement* with_hashes) {
    const CandidateFile* file = nullptr;
    if (with_hashes != nullptr) {
        file = best_pip_file(candidate, target, with_hashes->hashes);
    }
    if (file == nullptr) {
        file = best_pip_file(candidate, target);
    }
    if (file == nullptr) {
        throw Error(Exit::usage,
                    fmt::format("cannot use {} {}: none of its files is for Python {} on glibc {}",
                                candidate.name, candidate.version, target.python, target.glibc),
                    "ask for another version of it, or of Python");
    }
    return *file;
}

Digest hash_of_file(const CandidateFile& file, Downloader& downloader) {
    if (file.sha256) {
        return *file.sha256;
    }
    const DownloadSource source{.location = file.location};
    return downloader.fetch({.file = file.name, .size = file.size, .sources = {source}});
}

void check_given_hashes(const Requirement& requirement, const PipPin& pin) {
    if (!has(requirement.hashes, pin.sha256.hex())) {
        throw Error(Exit::damaged,
                    fmt::format("{}: {} has the SHA-256 {}, which is not among the hashes given",
                                requirement.origin, pin.file, pin.sha256.hex()),
                    "if the hashes were made for another platform or Python, add this file's");
    }
}

} // namespace

const CandidateFile* best_pip_file(const Candidate& candidate, const WheelTarget& target,
                                   const Strings& hashes) {
    const CandidateFile* first_sdist = nullptr;
    const CandidateFile* best_wheel = nullptr;
    WheelRank best_rank;
    for (const CandidateFile& file : candidate.files) {
        const bool has_other_hash = !hashes.empty() && file.sha256 && !has(hashes, file.sha256->hex());
        if (has_other_hash) {
            continue;
        }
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

PipPin start_pip_pin(const Candidate& candidate) {
    PipPin pin;
    pin.name = candidate.name;
    pin.version = candidate.version;
    pin.direct = candidate.direct;
    pin.commit = candidate.commit;
    pin.subdirectory = candidate.subdirectory;
    return pin;
}

PipPin pin_pip_file(const Candidate& candidate, const Manifest& manifest, const PipProblem& problem,
                    Sources& sources) {
    const Requirement* with_hashes = requirement_with_hashes(manifest.pip, candidate);
    const CandidateFile& file = choose_pip_file(candidate, problem.target, with_hashes);

    const PipPin* old_pin = find_pin(problem.preferred, candidate.name);
    const bool is_same_file = old_pin != nullptr && old_pin->file == file.name;
    if (is_same_file && url::is_remote(file.location) && with_hashes == nullptr) {
        return *old_pin; // with its old hash, so that a mirror cannot swap the bytes behind a pin
    }

    PipPin pin = start_pip_pin(candidate);
    pin.source = file.is_wheel() ? PipSource::wheel : PipSource::sdist;
    pin.file = file.name;
    pin.size = file.size;
    pin.url = sources.hint_for(file.location);
    pin.sha256 = hash_of_file(file, sources.downloader());
    if (with_hashes != nullptr) {
        check_given_hashes(*with_hashes, pin);
    }
    return pin;
}

} // namespace envpack
