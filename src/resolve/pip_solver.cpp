#include "resolve/pip_solver.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
#include "manifest/project.hpp"
#include "package/wheel.hpp"
#include "resolve/advice.hpp"
#include "resolve/pylock.hpp"
#include "resolve/solver.hpp"
#include "resolve/uv.hpp"

#include <algorithm>

namespace envpack {
namespace {

class PipSolver {
public:
    PipSolver(const Manifest& manifest, Sources& sources, const Cache& cache, const PipProblem& problem)
        : m_manifest(manifest), m_sources(sources), m_problem(problem), m_uv(sources, cache),
          m_folder(cache.folder("tmp")) {
        m_requirements = lines_of(manifest.pip.packages) + join(problem.extra_packages, "\n");
        std::string constraints = lines_of(manifest.pip.constraints);
        fs::make_folder(m_folder / "conda");
        // A stub stands for each, since the index may lack conda's version.
        for (const CondaDistribution& provided : problem.provided) {
            constraints +=
                fmt::format("{} @ {}\n", provided.distribution.name,
                            url::from_path(write_stub_wheel(provided.distribution, m_folder / "conda")));
        }
        write_file(m_folder / "constraints.txt", constraints);
        write_file(m_folder / "overrides.txt", lines_of(manifest.pip.overrides));
    }

    std::vector<PipPin> solve() {
        Strings flags = m_manifest.pip.flags;
        std::erase(flags, "--no-index");
        std::vector<Candidate> candidates = compile(flags);
        // The newest release often has wheels only for a newer glibc. An older one's wheel beats compiling.
        for (Strings tried;;) {
            const auto native =
                std::find_if(candidates.begin(), candidates.end(), [&](const Candidate& candidate) {
                    return !has(tried, candidate.name) && has_only_unfit_wheels(candidate);
                });
            if (native == candidates.end()) {
                break;
            }
            flags.push_back("--only-binary=" + tried.emplace_back(native->name));
            try {
                candidates = compile(flags);
            } catch (const UvFailure&) {
                flags.pop_back();
            }
        }
        std::vector<PipPin> pins;
        for (const Candidate& candidate : candidates) {
            const auto provides = [&](const CondaDistribution& provided) {
                return provided.distribution.name == candidate.name;
            };
            if (std::none_of(m_problem.provided.begin(), m_problem.provided.end(), provides)) {
                pins.push_back(pin_for(candidate));
            }
        }
        return pins;
    }

    /// uv's words, with the user's paths for ours.
    std::string reword(std::string text) const {
        for (const auto& [copy, original] : m_projects) {
            text = replace_all(replace_all(text, url::from_path(copy), original), copy, original);
        }
        return replace_all(text, url::from_path(m_folder.path()) + "/", "");
    }

private:
    std::string lines_of(const std::vector<Requirement>& requirements) {
        std::string text;
        for (const Requirement& requirement : requirements) {
            std::string location = requirement.location;
            if (requirement.is_local() && fs::is_folder(location)) {
                location = m_folder / ("project-" + sha256(location).hex().substr(0, 8));
                if (m_projects.emplace(location, requirement.location).second) {
                    copy_project(requirement.location, m_manifest, location);
                }
            }
            text += requirement.line(location.empty() ? "" : m_sources.http().for_solver(location)) + "\n";
        }
        return text;
    }

    std::vector<Candidate> compile(const Strings& flags) {
        const std::string output = m_folder / "pylock.toml";
        replace_file(output, pylock_preferences(m_problem.preferred));
        Command command =
            solver_command("uv", {"pip", "compile", "-", "--quiet", "--no-header", "--no-sources",
                                  "--constraints", "constraints.txt", "--overrides", "overrides.txt",
                                  "--output-file", "pylock.toml", "--python-version", m_problem.target.python,
                                  "--python-platform", m_problem.target.uv_platform()});
        if (!m_problem.interpreter.empty()) {
            append(command.arguments, {"--python", m_problem.interpreter});
        }
        append(command.arguments, flags);
        command.folder = m_folder.path();
        command.input = m_requirements;
        const auto& packages = m_manifest.pip.packages;
        const auto named = std::find_if(packages.begin(), packages.end(),
                                        [](const auto& one) { return one.location.empty(); });
        m_uv.run("resolve the pip packages", command, named == packages.end() ? "setuptools" : named->name);
        return read_pylock(read_file(output), m_folder.path());
    }

    /// The best of the files that fit and have one of the hashes that the user gave.
    const CandidateFile* best_file(const Candidate& candidate, const Strings& hashes) const {
        const CandidateFile* best = nullptr;
        std::vector<int64_t> best_rank{INT64_MAX};
        for (const CandidateFile& file : candidate.files) {
            const auto rank =
                file.name.ends_with(".whl") ? m_problem.target.rank(file.name) : std::vector{INT64_MAX - 1};
            if (rank && *rank < best_rank &&
                (hashes.empty() || !file.sha256 || has(hashes, file.sha256->hex()))) {
                best = &file;
                best_rank = *rank;
            }
        }
        return best;
    }

    bool has_only_unfit_wheels(const Candidate& candidate) {
        const CandidateFile* best = best_file(candidate, {});
        const Strings& flags = m_manifest.pip.flags;
        if (candidate.direct || best == nullptr || best->name.ends_with(".whl") ||
            has(flags, "--no-binary=:all:") || has(flags, "--no-binary=" + candidate.name)) {
            return false;
        }
        const Strings files = m_uv.files_of(candidate.name);
        return std::any_of(files.begin(), files.end(), [&](const std::string& file) {
            return file.ends_with(".whl") && contains(file, "-" + candidate.version + "-") &&
                   contains(file, "linux");
        });
    }

    PipPin pin_for(const Candidate& candidate) {
        PipPin pin{{candidate.name, candidate.version},
                   PipSource::wheel,
                   candidate.direct,
                   candidate.commit,
                   candidate.subdirectory};
        if (!candidate.commit.empty()) {
            pin.source = PipSource::git;
            pin.url = m_sources.hint_for(candidate.location);
            pin.sha256 = sha256(pin.commit + pin.subdirectory);
        } else if (!candidate.location.empty()) {
            const std::string folder = m_projects.contains(candidate.location)
                                           ? m_projects.at(candidate.location)
                                           : candidate.location;
            pin.source = PipSource::folder;
            pin.url = m_sources.hint_for(folder);
            pin.sha256 = project_files(folder, m_manifest).digest();
        } else {
            pin_file(candidate, pin);
        }
        return pin;
    }

    void pin_file(const Candidate& candidate, PipPin& pin) {
        const Requirement* hashed = nullptr;
        for (const auto* list : {&m_manifest.pip.constraints, &m_manifest.pip.packages}) {
            for (const Requirement& one : *list) {
                const bool same = one.name.empty()
                                      ? url::file_name(one.location) == candidate.files.at(0).name
                                      : one.name == pin.name &&
                                            (one.marker.empty() || contains(one.specifier, pin.version));
                hashed = same && !one.hashes.empty() ? &one : hashed;
            }
        }
        const CandidateFile* file = best_file(candidate, hashed == nullptr ? Strings() : hashed->hashes);
        file = file != nullptr ? file : best_file(candidate, {});
        if (file == nullptr) {
            throw Error(Exit::usage,
                        fmt::format("cannot use {} {}: none of its files is for Python {} on glibc {}",
                                    pin.name, pin.version, m_problem.target.python, m_problem.target.glibc),
                        "ask for another version of it, or of Python");
        }
        pin.source = file->name.ends_with(".whl") ? PipSource::wheel : PipSource::sdist;
        pin.file = file->name;
        pin.size = file->size;
        pin.url = m_sources.hint_for(file->location);
        const PipPin* known = find_pin(m_problem.preferred, pin.name);
        if (known != nullptr && known->file == pin.file && url::is_remote(file->location) &&
            hashed == nullptr) {
            pin = *known; // a mirror cannot swap the bytes behind a pin
        } else {
            pin.sha256 = file->sha256
                             ? *file->sha256
                             : m_sources.downloader().fetch({pin.file, {}, pin.size, {{file->location}}});
        }
        if (hashed != nullptr && !has(hashed->hashes, pin.sha256.hex())) {
            throw Error(Exit::damaged,
                        fmt::format("{}: {} has the SHA-256 {}, which is not among the hashes given",
                                    hashed->origin, pin.file, pin.sha256.hex()),
                        "if the hashes were made for another platform or Python, add this file's");
        }
    }

    const Manifest& m_manifest;
    Sources& m_sources;
    const PipProblem& m_problem;
    Uv m_uv;
    fs::TempFolder m_folder;
    std::map<std::string, std::string> m_projects; ///< the original of each copy
    std::string m_requirements;
};

} // namespace

std::vector<PipPin> solve_pip(const Manifest& manifest, Sources& sources, const Cache& cache,
                              const PipProblem& problem) {
    PipSolver solver(manifest, sources, cache, problem);
    try {
        return solver.solve();
    } catch (const UvFailure& failure) {
        throw explain_pip_failure(manifest, problem, solver.reword(failure.what()));
    }
}

} // namespace envpack
