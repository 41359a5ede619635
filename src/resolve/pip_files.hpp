#pragma once

#include "resolve/pip_problem.hpp"
#include "resolve/sources.hpp"

/// uv chooses a package's version, and lists its files. envpack chooses one of them, as pip would.
namespace envpack {

/// The best wheel that fits, or else the sdist. Null if there is neither.
const CandidateFile* best_pip_file(const Candidate& candidate, const WheelTarget& target);

/// "1.0" for a-1.0-py3-none-any.whl, and for a-1.0.tar.gz.
std::string version_of_file(std::string_view name);

/// A pin with no location or hash yet.
PipPin start_pip_pin(const Candidate& candidate, const CandidateFile& file);
PipPin pin_commit(const Candidate& candidate, const Sources& sources);
PipPin pin_folder(const Candidate& candidate, const std::string& folder, const Sources& sources);

/// Pins the best file, which must have one of the hashes that the manifest gives for the package, if any. The
/// file is downloaded if its index gives no hash.
PipPin pin_pip_file(const Candidate& candidate, const Manifest& manifest, const PipProblem& problem,
                    Sources& sources);

} // namespace envpack
