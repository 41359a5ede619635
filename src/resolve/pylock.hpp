#pragma once

#include "resolve/lock.hpp"

/// pylock.toml (PEP 751), in which uv answers.
namespace envpack {

struct CandidateFile {
    std::string name;
    std::string location;
    std::optional<Digest> sha256;
    uint64_t size = 0; ///< 0 if unknown

    bool is_wheel() const { return name.ends_with(".whl"); }
};

/// One resolved package: its wheels and sdist, or else the folder or git repository at `location`.
struct Candidate {
    std::string name;
    std::string version;
    std::vector<CandidateFile> files;
    bool direct = false; ///< the requirement gave its location
    std::string location;
    std::string commit;
    std::string subdirectory;
};

/// Relative paths start at `folder`.
std::vector<Candidate> read_pylock(const std::string& text, const std::string& folder);

/// A pylock.toml with only names and versions. uv keeps those that it finds in its output file.
std::string pylock_preferences(const std::vector<PipPin>& pins);

} // namespace envpack
