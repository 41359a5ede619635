#pragma once

#include "base/hash.hpp"
#include "manifest/marker.hpp"
#include "manifest/user_text.hpp"

#include <functional>

/// What another tool's lock says, whichever tool that is.
namespace envpack {

constexpr uint64_t largest_foreign_lock = 64 * mib;

struct CandidateFile {
    std::string name;
    std::string location; ///< empty if only an index tells
    std::optional<Digest> sha256;
    Strings other_hashes; ///< "md5:DIGITS" and the like
    uint64_t size = 0;    ///< 0 if unknown
    std::string day;      ///< of its upload, as "2023-03-01"; empty if unknown

    bool is_wheel() const { return name.ends_with(".whl"); }
    /// Takes "sha256" and "DIGITS", or the same for another algorithm. An unknown one is passed over.
    void add_hash(std::string_view algorithm, std::string_view digits, const std::string& origin);
};

/// One version of a pip package: its wheels and sdist, or else the folder or git repository at `location`.
struct Candidate {
    std::string name;
    std::string version;
    std::vector<CandidateFile> files;
    bool direct = false; ///< the requirement gave its location
    std::string location;
    std::string commit;
    std::string subdirectory;
    std::string origin; ///< "FILE:LINE"
};

struct LockedCondaPackage {
    std::string name;
    std::string version;
    std::string build;
    std::string subdir;
    std::string channel; ///< its name
    std::string channel_location;
    CandidateFile file;
    std::optional<Strings> depends; ///< nothing if only the package itself tells
    Strings constrains;
    std::string origin;
};

struct ForeignLock {
    /// Specifiers, one of which Python's version must meet. None if any will do.
    Strings python_ranges;
    /// Already those for the target's platform. A lock that has none leaves Python to envpack.
    std::vector<LockedCondaPackage> conda;
    /// Gives the pip packages whose markers hold for this version of Python.
    std::function<std::vector<Candidate>(const std::string& python)> pip_for;
};

/// A pip package as pixi and conda-lock give it: by the URL or path of its file, its folder or its commit.
Candidate candidate_at(const std::string& written, const std::string& folder, const std::string& origin);

/// Refuses what would lead out of a folder, or is no full commit, once it is part of envpack's own lock.
void check_candidate(const Candidate& candidate);

/// For a format whose `version` is not among those that envpack reads, which `known` describes.
Error unknown_format_version(const std::string& origin, std::string_view version, std::string_view known);
/// For a group, an extra or an environment that `file` lacks.
Error unknown_selection(const std::string& file, std::string_view kind, std::string_view name,
                        const Strings& known);

} // namespace envpack
