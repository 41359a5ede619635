#include "resolve/conda_conflict.hpp"

#include "base/report.hpp"
#include "known/cuda_compat.hpp"
#include "resolve/driver_limits.hpp"
#include "resolve/explanation.hpp"
#include "resolve/name_hints.hpp"

namespace envpack {
namespace {

constexpr size_t lines_on_a_screen = 25;

/// micromamba draws its explanation as a tree. A deeper branch has a larger indent, and a line that is no
/// branch has none.
size_t branch_indent(std::string_view line) {
    if (!contains(line, "─")) {
        return 0;
    }
    const std::string_view margin = before(line, "─");
    return replace_all(margin, "│", " ").size(); // the bar takes one column, but three bytes
}

/// Nothing if no line is a branch.
std::optional<size_t> top_branch_indent(const Strings& lines) {
    std::optional<size_t> smallest;
    for (const auto& line : lines) {
        const size_t indent = branch_indent(line);
        if (indent > 0 && (!smallest || indent < *smallest)) {
            smallest = indent;
        }
    }
    return smallest;
}

std::string lines_about_absent_packages(const std::string& explanation) {
    Strings lines = words(explanation, "\n");
    std::erase_if(lines, [](const std::string& line) { return !contains(line, "does not exist"); });
    return join(lines, "\n");
}

} // namespace

std::string short_conda_conflict(const std::string& explanation) {
    Strings lines = words(explanation, "\n");
    const std::optional<size_t> top_indent = top_branch_indent(lines);
    if (lines.size() <= lines_on_a_screen || !top_indent) {
        return explanation;
    }
    report::detail(explanation);
    const auto is_deeper = [&](const std::string& line) { return branch_indent(line) > *top_indent; };
    const size_t hidden = std::erase_if(lines, is_deeper);
    return fmt::format("{}\n(--verbose shows {} more)", join(lines, "\n"), counted(hidden, "line"));
}

std::string conda_conflict_hint(const Manifest& manifest, const std::string& explanation) {
    Strings hints;
    const std::string absences = lines_about_absent_packages(explanation);
    for (const MatchSpec& spec : manifest.conda_packages) {
        const bool is_locked = manifest.from && manifest.from->locks_conda_package(spec.name);
        if (!spec.is_implied() && !is_locked && mentions_package(absences, spec.name)) {
            hints.push_back(absent_conda_package_hint(spec));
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
        const std::string_view compat = newest_compat_for_target(manifest.target);
        if (!compat.empty() && !asks_for_cuda_compat(manifest)) {
            hints.push_back(
                fmt::format("if the driver cannot change and the GPUs are data-centre models, add {} to "
                            "conda.packages, which gives it CUDA up to {}",
                            cuda_compat_package, compat));
        }
    }
    if (!manifest.as_of.empty()) {
        hints.push_back(fmt::format("as_of leaves out all that was published after {}", manifest.as_of));
    }
    if (manifest.has_foreign_lock() && manifest.from->format >= ProjectFormat::pixi_lock) {
        hints.push_back(fmt::format("the versions in {} cannot change: ask only for what goes with them",
                                    manifest.from->file));
    }
    if (hints.empty()) {
        return "loosen or remove one of the versions above, or add the channel that has it";
    }
    return join(hints, "\n");
}

} // namespace envpack
