#include "resolve/pip_failure.hpp"

#include "known/frameworks.hpp"
#include "resolve/explanation.hpp"
#include "resolve/name_hints.hpp"

#include <algorithm>
#include <map>

namespace envpack {
namespace {

constexpr size_t build_log_lines_shown = 40;

/// The parts of a `PipFailure`, while they are being collected.
struct PipAdvice {
    std::string explanation; ///< in uv's words; only this is searched
    std::string text;        ///< the same for the user, with envpack's notes
    Strings hints;
    Strings conda_packages;
    bool has_bad_marker = false; ///< `text` then starts with the line to mend, which needs no general hint
};

/// Whether the requirements cannot all be met. The other common failure is a source that does not build.
bool is_pip_conflict(const std::string& uv_output) {
    return contains(uv_output, "No solution found") || contains(uv_output, "conflicting URLs");
}

std::string short_pip_conflict(const std::string& uv_output) {
    std::string text = without_markers(uv_output);
    if (contains(text, "cause: ")) { // uv's heading repeats envpack's
        return std::string(after(text, "cause: "));
    }
    return text;
}

/// Finds a package of which the conflict needs several versions, and returns the last that it names, such as
/// "numpy<2". Empty if there is no such package.
std::string disputed_requirement(const std::string& explanation) {
    const Strings all = explanation_words(explanation);
    std::map<std::string, Strings> requirements_by_name;
    for (size_t i = 2; i < all.size(); ++i) { // "A depends on B" and "you require B" start two words earlier
        const bool is_required = all[i - 1] == "on" || all[i - 1] == "require";
        const std::string word(trim(all[i], "."));
        const std::string name(package_name_in(word));
        if (is_required && name != word) {
            add_unique(requirements_by_name[name], word);
        }
    }
    for (const auto& [name, requirements] : requirements_by_name) {
        if (requirements.size() > 1) {
            return requirements.back();
        }
    }
    return {};
}

/// Versions such as 2.3.2.post111 and 1.10.1+cu113 name a CUDA, and are not on the usual index.
bool is_makers_own_build(const Requirement& requirement) {
    for (const Framework& framework : frameworks()) {
        if (requirement.name == framework.gpu_package && !framework.own_index_mark.empty() &&
            contains(requirement.specifier, framework.own_index_mark)) {
            return true;
        }
    }
    return contains(requirement.specifier, "+");
}

bool cannot_parse_marker(const std::string& uv_output, const Requirement& requirement) {
    return contains(uv_output, "parse") && !requirement.marker.empty() &&
           contains(uv_output, requirement.marker);
}

/// Points out the requirements that are wrong by themselves, whatever else is asked for.
void note_wrong_requirements(PipAdvice& advice, const Manifest& manifest, const std::string& uv_output) {
    for (const Requirement& requirement : manifest.pip.packages) {
        const std::string name_hint = pip_name_hint(requirement);
        if (!name_hint.empty() && mentions_package(advice.explanation, requirement.name)) {
            advice.hints.push_back(name_hint);
        }
        if (is_makers_own_build(requirement) && contains(uv_output, "no version of " + requirement.name)) {
            advice.hints.push_back(
                fmt::format("{}: such builds of {} are on its makers' own page: add that to "
                            "pip.find_links or pip.extra_indexes",
                            requirement.origin, requirement.name));
        }
        if (cannot_parse_marker(uv_output, requirement)) {
            advice.text = fmt::format("{}: {}", requirement.origin, advice.text);
            advice.has_bad_marker = true;
        }
    }
}

/// uv sees only a stub of what conda provides, so it cannot say why no other version will do.
void note_conda_distribution(PipAdvice& advice, const Manifest& manifest, const CondaDistribution& provided) {
    const std::string& name = provided.distribution.name;
    const std::string& version = provided.distribution.version;
    if (provided.package.empty()) {
        advice.text += fmt::format("\n{} {} comes from {}.", name, version, manifest.from->file);
        advice.text =
            replace_all(advice.text, "there is no version of " + name, "the lock does not give " + name);
        advice.hints.push_back(
            fmt::format("choose pip packages that accept {} {}, or add them to the project", name, version));
        return;
    }
    add_unique(advice.conda_packages, provided.package);
    advice.text += fmt::format("\n{} {} comes from the conda package {}.", name, version, provided.package);
    advice.text = replace_all(advice.text, "there is no version of " + name, "conda does not give " + name);
    for (const Requirement& requirement : manifest.pip.packages) {
        if (requirement.name == name) {
            advice.hints.push_back(fmt::format("{}: list {} under conda or under pip, not both; `envpack "
                                               "pack` takes an environment as it is",
                                               requirement.origin, name));
        }
    }
    advice.hints.push_back(
        fmt::format("ask conda for a version of {} that fits, or choose pip packages that accept {}",
                    provided.package, version));
}

/// Points out each package of the conflict that is listed twice, with one marker and different versions.
void note_repeated_requirements(PipAdvice& advice, const Manifest& manifest) {
    std::map<std::string, const Requirement*> first_listed;
    for (const Requirement& requirement : manifest.pip.packages) {
        const std::string key = requirement.name + requirement.marker;
        first_listed.try_emplace(key, &requirement);
        const Requirement& first = *first_listed.at(key);
        if (first.specifier != requirement.specifier &&
            mentions_package(advice.explanation, requirement.name)) {
            advice.hints.push_back(fmt::format("{} and {} both ask for {}: keep one", first.origin,
                                               requirement.origin, requirement.name));
        }
    }
}

void note_conflict(PipAdvice& advice, const Manifest& manifest, const PipProblem& problem) {
    for (const CondaDistribution& provided : problem.provided) {
        if (mentions_package(advice.explanation, provided.distribution.name)) {
            note_conda_distribution(advice, manifest, provided);
        }
    }
    note_repeated_requirements(advice, manifest);

    const std::string disputed = disputed_requirement(advice.explanation);
    if (advice.hints.empty() && !disputed.empty()) {
        advice.hints.push_back(fmt::format(
            "choose versions that agree on {}, or decide it yourself under pip: overrides: [\"{}\"]",
            package_name_in(disputed), disputed));
    }
}

void note_as_of(PipAdvice& advice, const Manifest& manifest, bool is_conflict) {
    const bool names_a_pin = std::ranges::any_of(manifest.pip.packages, [&](const Requirement& requirement) {
        return requirement.specifier.starts_with("==") &&
               mentions_package(advice.explanation, requirement.name);
    });
    if (!manifest.as_of.empty() && is_conflict) {
        advice.hints.push_back(
            fmt::format("as_of leaves out all that was published after {}", manifest.as_of));
    } else if (manifest.as_of.empty() && names_a_pin) {
        advice.hints.emplace_back(
            "if these pins worked in the past, set as_of (or --as-of) to a day when they did");
    }
}

std::string general_pip_hint(const Manifest& manifest, bool is_conflict) {
    if (std::ranges::any_of(manifest.conda_packages, &MatchSpec::is_implied)) {
        return "no version of Python is given, so the newest was tried: choose one with --python, or with "
               "`python:` in a manifest";
    }
    if (is_conflict) {
        return "check the names and versions above; another `python`, or a newer target.glibc, may have more "
               "wheels";
    }
    return "its source must build on this machine; a version with a wheel, or the conda package, need not";
}

} // namespace

PipFailure explain_pip_failure(const Manifest& manifest, const PipProblem& problem,
                               const std::string& uv_output) {
    const bool is_conflict = is_pip_conflict(uv_output);
    PipAdvice advice;
    advice.explanation =
        is_conflict ? short_pip_conflict(uv_output) : last_lines(uv_output, build_log_lines_shown);
    advice.text = advice.explanation;

    note_wrong_requirements(advice, manifest, uv_output);
    const bool has_wrong_requirement = advice.has_bad_marker || !advice.hints.empty();
    if (is_conflict) {
        note_conflict(advice, manifest, problem);
    }
    if (advice.hints.empty() && !advice.has_bad_marker) {
        advice.hints.push_back(general_pip_hint(manifest, is_conflict));
    }
    if (!has_wrong_requirement && !manifest.has_foreign_lock()) {
        note_as_of(advice, manifest, is_conflict);
    }

    const Exit code = is_conflict || has_wrong_requirement ? Exit::usage : Exit::failure;
    const std::string message =
        fmt::format("cannot resolve the pip packages for Python {} on {}:{}", problem.target.python,
                    problem.target.system(), indented(advice.text));
    return {Error(code, message, join(advice.hints, "\n")), std::move(advice.conda_packages)};
}

} // namespace envpack
