#include "resolve/advice.hpp"

#include "base/report.hpp"
#include "known/packages.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::string_view word_separators = " \t\n,()`";

/// The package that someone who asks the index for `name` means. Empty if that is `name` itself.
std::string meant_on_pypi(const std::string& name) {
    for (const Framework& framework : frameworks()) {
        if (name == framework.conda_package && !framework.is_pypi_package(name)) {
            return framework.gpu_package;
        }
    }
    return std::string(package_of_module(replace_all(name, "-", ".")));
}

/// The same for conda's channels.
std::string meant_on_conda(const std::string& name) {
    for (const Framework& framework : frameworks()) {
        if (framework.is_pypi_package(name) && name != framework.conda_package) {
            return framework.conda_package;
        }
    }
    return lower(package_of_module(name));
}

std::string name_hint(const Requirement& requirement) {
    const Framework* framework = find_framework(requirement.name);
    if (framework != nullptr && !framework->namesake_advice.empty()) {
        return fmt::format("{}: {}", requirement.origin, framework->namesake_advice);
    }
    const std::string meant = meant_on_pypi(requirement.name);
    if (meant.empty()) {
        return {};
    }
    return fmt::format("{}: the package that gives {} is named {}", requirement.origin, requirement.name,
                       meant);
}

std::string_view name_in(std::string_view word) {
    return word.substr(0, word.find_first_of("<>=!~[{"));
}

bool mentions(const std::string& text, std::string_view name) {
    const Strings all = words(text, word_separators);
    return std::any_of(all.begin(), all.end(), [&](const auto& word) { return name_in(word) == name; });
}

/// uv repeats each dependency's markers in braces, which hides the chain.
std::string without_markers(std::string_view text) {
    std::string result;
    for (; contains(after(text, "{"), "}"); text = after(after(text, "{"), "}")) {
        result += before(text, "{");
    }
    return result.append(text);
}

/// A package of which the chains want several versions, and the last that they name.
std::string disputed_pin(const std::string& explanation) {
    const Strings all = words(explanation, word_separators);
    std::map<std::string, Strings, std::less<>> wishes;
    for (size_t i = 2; i < all.size(); ++i) {
        const std::string_view word = trim(all[i], ".");
        if ((all[i - 1] == "on" || all[i - 1] == "require") && name_in(word) != word) {
            add_unique(wishes[std::string(name_in(word))], std::string(word));
        }
    }
    const auto disputed =
        std::find_if(wishes.begin(), wishes.end(), [](const auto& entry) { return entry.second.size() > 1; });
    return disputed == wishes.end() ? "" : disputed->second.back();
}

std::string absence_hint(const MatchSpec& request) {
    if (const std::string meant = meant_on_conda(request.name); !meant.empty()) {
        return fmt::format("the package that gives {} is named {}", request.name, meant);
    }
    for (const Framework& framework : frameworks()) {
        if (framework.is_pypi_package(request.name) && framework.conda_package.empty()) {
            return fmt::format("conda-forge has no {}: add {}'s own channel, or list it under pip",
                               request.name, framework.title);
        }
    }
    return fmt::format("no channel has {}{}", request.name,
                       request.rest.empty()
                           ? "; a package that only PyPI has goes under pip"
                           : " in that version and build: add its maker's channel, or loosen the pin");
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

bool has_package(const Lock& lock, std::string_view name) {
    return find_pin(lock.conda, name) != nullptr || find_pin(lock.pip, name) != nullptr;
}

void review_framework(const Framework& framework, const Lock& lock) {
    const bool for_cpu = has_package(lock, framework.cpu_package);
    const bool for_gpu = has_package(lock, framework.gpu_package);
    if (for_cpu && for_gpu) {
        report::warn(fmt::format("{} and {} both own the folder {}/, so one overwrites the other",
                                 framework.cpu_package, framework.gpu_package, framework.module),
                     fmt::format("keep only {}: it runs on the CPU too", framework.gpu_package));
    }
    if (for_cpu || for_gpu || has_package(lock, framework.conda_package)) {
        return;
    }
    std::string hint = "add " + framework.gpu_package;
    if (!framework.cpu_package.empty()) {
        hint += fmt::format(", or {} for the CPU", framework.cpu_package);
    }
    for (const auto& toolkit : framework.toolkits) {
        if (has_package(lock, toolkit)) {
            report::warn(fmt::format("{} needs {}, which it does not declare and the manifest lacks", toolkit,
                                     framework.title),
                         hint);
        }
    }
}

void review_cpu_builds(const Manifest& manifest, const Lock& lock) {
    const auto warn = [](const Artifact& pin, const std::string& hint) {
        report::warn(fmt::format("the target has a GPU, but the solve chose a CPU build of {} {}", pin.name,
                                 pin.version),
                     hint);
    };
    for (const CondaPin& pin : lock.conda) {
        const auto asked = [&](const MatchSpec& one) {
            return one.name == pin.name && contains(one.rest, "cpu");
        };
        if (has_cpu_and_cuda_builds(pin.name) && contains(pin.build, "cpu") &&
            std::none_of(manifest.conda_packages.begin(), manifest.conda_packages.end(), asked)) {
            warn(pin, fmt::format("pin a CUDA build in conda.packages: \"{}=*=*cuda*\"", pin.name));
        }
    }
    for (const Framework& framework : frameworks()) {
        const PipPin* gpu_pin = find_pin(lock.pip, framework.gpu_package);
        if (gpu_pin != nullptr && gpu_pin->version.ends_with("+cpu")) {
            warn(*gpu_pin, fmt::format("take {} from an index of CUDA builds, and pin a version without +cpu",
                                       gpu_pin->name));
        }
        const PipPin* cpu_pin = find_pin(lock.pip, framework.cpu_package);
        if (cpu_pin != nullptr && !has_package(lock, framework.gpu_package)) {
            warn(*cpu_pin, fmt::format("ask for {} instead", framework.gpu_package));
        }
    }
}

} // namespace

std::string short_conda_conflict(const std::string& explanation) {
    Strings lines = words(explanation, "\n");
    const auto depth = [](const std::string& line) { // each level is three columns
        const std::string lead = replace_all(before(line, "─"), "│", " ");
        return contains(line, "─") ? lead.size() : 0;
    };
    size_t top = SIZE_MAX;
    for (const auto& line : lines) {
        top = depth(line) == 0 ? top : std::min(top, depth(line));
    }
    if (lines.size() <= 25 || top == SIZE_MAX) {
        return explanation;
    }
    report::detail(explanation);
    const size_t hidden = std::erase_if(lines, [&](const auto& line) { return depth(line) > top; });
    return fmt::format("{}\n(--verbose shows {} more)", join(lines, "\n"), counted(hidden, "line"));
}

std::string conda_conflict_hint(const Manifest& manifest, const std::string& explanation) {
    Strings hints;
    Strings absent = words(explanation, "\n");
    std::erase_if(absent, [](const auto& line) { return !contains(line, "does not exist"); });
    for (const MatchSpec& request : manifest.conda_packages) {
        if (mentions(join(absent, "\n"), request.name) && !request.origin.empty()) {
            hints.push_back(fmt::format("{}: {}", request.origin, absence_hint(request)));
        }
    }
    if (contains(explanation, "__glibc")) {
        hints.push_back(
            fmt::format("target.glibc is {}: choose older packages, or raise it if the server's is newer",
                        manifest.target.glibc));
    }
    if (contains(explanation, "__cuda")) {
        hints.push_back(fmt::format("the target's driver runs CUDA up to {}: choose builds for that",
                                    manifest.target.driver_cuda));
    }
    return hints.empty() ? "loosen or remove one of the versions above, or add the channel that has it"
                         : join(hints, "\n");
}

Error explain_pip_failure(const Manifest& manifest, const PipProblem& problem, const std::string& output) {
    const bool conflict = contains(output, "No solution found") || contains(output, "conflicting URLs");
    std::string text = conflict ? without_markers(output) : last_lines(output, 40);
    if (conflict && contains(text, "cause: ")) { // uv's heading repeats ours
        text = std::string(after(text, "cause: "));
    }
    Strings hints;
    bool bad_line = false;
    for (const Requirement& requirement : manifest.pip.packages) {
        if (const std::string hint = name_hint(requirement);
            !hint.empty() && mentions(text, requirement.name)) {
            hints.push_back(hint);
        }
        if (is_makers_own_build(requirement) && contains(output, "no version of " + requirement.name)) {
            hints.push_back(fmt::format("{}: such builds of {} are on its makers' own page: add that to "
                                        "pip.find_links or pip.extra_indexes",
                                        requirement.origin, requirement.name));
        }
        if (contains(output, "parse") && !requirement.marker.empty() &&
            contains(output, requirement.marker)) {
            text = fmt::format("{}: {}", requirement.origin, text);
            bad_line = true;
        }
    }
    const size_t misnamed = hints.size();
    for (const auto& [distribution, package] :
         conflict ? problem.provided : std::vector<CondaDistribution>()) {
        if (mentions(text, distribution.name)) {
            text += fmt::format("\n{} {} comes from the conda package {}.", distribution.name,
                                distribution.version, package);
            text = replace_all(text, fmt::format("there is no version of {}", distribution.name),
                               fmt::format("conda does not give {}", distribution.name));
            for (const Requirement& requirement : manifest.pip.packages) {
                if (requirement.name == distribution.name) {
                    hints.push_back(fmt::format("{}: list {} under conda or under pip, not both; `envpack "
                                                "pack` takes an environment as it is",
                                                requirement.origin, requirement.name));
                }
            }
            hints.push_back(
                fmt::format("ask conda for a version of {} that fits, or choose pip packages that accept {}",
                            package, distribution.version));
        }
    }
    std::map<std::string, const Requirement*> first;
    for (const Requirement& requirement : manifest.pip.packages) {
        const Requirement& other =
            *first.try_emplace(requirement.name + requirement.marker, &requirement).first->second;
        if (conflict && other.specifier != requirement.specifier && mentions(text, requirement.name)) {
            hints.push_back(fmt::format("{} and {} both ask for {}: keep one", other.origin,
                                        requirement.origin, requirement.name));
        }
    }
    if (const std::string pin = disputed_pin(text); conflict && hints.empty() && !pin.empty()) {
        hints.push_back(fmt::format(
            "choose versions that agree on {}, or decide it yourself under pip: overrides: [\"{}\"]",
            name_in(pin), pin));
    }
    const auto is_unasked = [](const MatchSpec& request) { return request.origin.empty(); };
    if (hints.empty() && !bad_line &&
        std::any_of(manifest.conda_packages.begin(), manifest.conda_packages.end(), is_unasked)) {
        hints.emplace_back("no version of Python is given, so the newest was tried: choose one with "
                           "--python, or with `python:` in a manifest");
    }
    if (hints.empty() && !bad_line) {
        hints.emplace_back(conflict ? "check the names and versions above; another `python`, or a newer "
                                      "target.glibc, may have more wheels"
                                    : "its source must build on this machine; a version with a wheel, or the "
                                      "conda package, need not");
    }
    return {conflict || bad_line || misnamed > 0 ? Exit::usage : Exit::failure,
            fmt::format("cannot resolve the pip packages for Python {} on glibc {}:{}", problem.target.python,
                        problem.target.glibc, indented(text)),
            join(hints, "\n")};
}

void review_solution(const Manifest& manifest, const Lock& lock) {
    for (const Requirement& requirement : manifest.pip.packages) {
        if (is_misleading_pypi_name(requirement.name)) {
            report::warn(name_hint(requirement));
        }
    }
    const CondaPin* python = find_pin(lock.conda, "python");
    for (const MatchSpec& request : manifest.conda_packages) {
        if (request.origin.empty() && python != nullptr) {
            report::warn(fmt::format("no version of Python is given, so the solve chose {}", python->version),
                         "choose one with `python:` in a manifest, or with --python");
        }
    }
    for (const Framework& framework : frameworks()) {
        review_framework(framework, lock);
    }
    if (manifest.target.has_gpu()) {
        review_cpu_builds(manifest, lock);
    }
}

} // namespace envpack
