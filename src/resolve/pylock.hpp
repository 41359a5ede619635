#pragma once

#include "resolve/lock.hpp"

namespace envpack {

/// pylock.toml (PEP 751), in which uv answers.

struct CandidateFile {
    std::string name;
    std::string location;
    std::optional<Digest> sha256;
    uint64_t size = 0;
};

/// One resolved package: its wheels and sdist, or else the folder or git repository at `location`.
struct Candidate {
    std::string name;
    std::string version;
    std::vector<CandidateFile> files;
    bool direct = false;
    std::string location;
    std::string commit;
    std::string subdirectory;
};

/// Relative paths start at `folder`.
std::vector<Candidate> read_pylock(const std::string& text, const std::string& folder);

/// An earlier answer, as far as uv reads one to keep its versions.
std::string pylock_preferences(const std::vector<PipPin>& pins);

} // namespace envpack
