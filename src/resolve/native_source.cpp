#include "resolve/native_source.hpp"

#include "manifest/version.hpp"
#include "resolve/pip_files.hpp"
#include "resolve/resolution.hpp"

namespace envpack {
namespace {

Strings versions_with_wheel(Sources& sources, const std::string& name, const WheelTarget& target) {
    Strings indexes = sources.index_mirrors;
    for (const MirrorList& index : sources.extra_indexes) {
        if (index.serves(name)) {
            append(indexes, index.mirrors);
        }
    }
    Strings versions;
    for (const auto& index : indexes) {
        const auto page = sources.downloader().page(project_page(index, name), /*pinned=*/false);
        for (const PageLink& link : page->links) {
            const std::optional<PipVersion> version = PipVersion::parse(version_of_file(link.file));
            if (target.rank(link.file) && version && !version->is_prerelease()) {
                add_unique(versions, version_of_file(link.file));
            }
        }
    }
    return versions;
}

/// The nearest one above `version`, and the nearest below it.
Strings neighbours_of(const std::string& version, const Strings& versions) {
    std::string above;
    std::string below;
    for (const auto& other : versions) {
        if (is_older(other, version)) {
            below = below.empty() || is_older(below, other) ? other : below;
        } else if (above.empty() || is_older(other, above)) {
            above = other;
        }
    }
    return words(above + " " + below);
}

} // namespace

Error cannot_compile_for_target(BuildContext& context, const Lock& lock, const PipPin& source) {
    const Target& target = context.manifest.target;
    const WheelTarget wheels = wheel_target_for(*find_pin(lock.conda, "python"), target);
    const std::string place = fmt::format("Python {} on {}", major_minor(wheels.python), wheels.system());
    const Strings nearest =
        source.direct
            ? Strings()
            : neighbours_of(source.version, versions_with_wheel(context.sources(), source.name, wheels));
    Strings hints;
    for (const auto& version : nearest) {
        hints.push_back(fmt::format("{}=={} has a wheel for {}", source.name, version, place));
    }
    hints.push_back(
        fmt::format("{}take it from conda.packages, or build its wheel on {} and list that file",
                    nearest.empty() ? fmt::format("no version has a wheel for {}; ", place) : "or ",
                    target.platform().title()));
    return {Exit::unsuited,
            fmt::format("cannot build {} {} for {}: it has native code, which envpack compiles only for {}",
                        source.name, source.version, target.subdir, native_platform().subdir),
            join(hints, "\n")};
}

} // namespace envpack
