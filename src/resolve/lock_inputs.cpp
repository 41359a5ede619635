#include "resolve/lock_inputs.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"
#include "manifest/project.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A requirement may list hundreds of hashes. The lock keeps this many digits of one hash of them all.
constexpr size_t hashes_summary_digits = 16;

std::string remote_input_line(const Requirement& requirement) {
    std::string line = requirement.line(without_credentials(requirement.location));
    if (!requirement.hashes.empty()) {
        Strings hashes = requirement.hashes;
        std::sort(hashes.begin(), hashes.end());
        const Digest summary = sha256(join(hashes, " "));
        line += " hashes:" + summary.hex().substr(0, hashes_summary_digits);
    }
    return line;
}

std::string local_input_line(const Requirement& requirement, const Manifest& manifest) {
    const std::string& location = requirement.location;
    const Digest content =
        fs::is_folder(location) ? project_files(location, manifest).digest() : sha256_of_file(location);
    const std::string relative = path::relative(location, manifest.folder());
    return fmt::format("{} sha256:{}", requirement.line(relative), content.hex());
}

Strings pip_input_lines(const std::vector<Requirement>& requirements, const Manifest& manifest) {
    Strings lines;
    for (const Requirement& requirement : requirements) {
        if (requirement.is_local()) {
            lines.push_back(local_input_line(requirement, manifest));
        } else {
            lines.push_back(remote_input_line(requirement));
        }
    }
    return lines;
}

Strings conda_input_lines(const Manifest& manifest) {
    Strings lines;
    for (const MatchSpec& spec : manifest.conda_packages) {
        if (spec.channel.empty()) {
            lines.push_back(spec.spec());
        } else {
            lines.push_back(spec.channel + "::" + spec.spec());
        }
    }
    return lines;
}

/// --no-index only says where files come from, as a mirror does.
Strings pip_flag_lines(const Manifest& manifest) {
    Strings flags = manifest.pip.flags;
    std::erase(flags, "--no-index");
    return flags;
}

Strings archive_names(const Manifest& manifest) {
    Strings names;
    for (const ArchiveSpec& archive : manifest.archives) {
        names.push_back(archive.name);
    }
    return names;
}

bool pins_all_archives(const Lock& lock, const Manifest& manifest) {
    return std::ranges::all_of(manifest.archives, [&](const ArchiveSpec& archive) {
        const Artifact* pin = find_pin(lock.archives, archive.name);
        return pin != nullptr && still_fits(*pin, archive);
    });
}

/// "KEY: SIGN LINE" for each line that `inputs` has and `others` lacks.
Strings lines_only_in(const LockInputs& inputs, const LockInputs& others, char sign) {
    Strings changes;
    for (const auto& [key, lines] : inputs.by_key) {
        for (const auto& line : lines) {
            const bool is_shared = others.by_key.contains(key) && has(others.by_key.at(key), line);
            if (!is_shared) {
                changes.push_back(fmt::format("{}: {} {}", key, sign, line));
            }
        }
    }
    return changes;
}

} // namespace

LockInputs lock_inputs_of(const Manifest& manifest) {
    LockInputs inputs;
    inputs.set(InputKind::target, {lock_target_line(manifest.target)});
    inputs.set(InputKind::conda, conda_input_lines(manifest));
    inputs.set(InputKind::pip, pip_input_lines(manifest.pip.packages, manifest));
    inputs.set(InputKind::constraints, pip_input_lines(manifest.pip.constraints, manifest));
    inputs.set(InputKind::overrides, pip_input_lines(manifest.pip.overrides, manifest));
    inputs.set(InputKind::pip_flags, pip_flag_lines(manifest));
    inputs.set(InputKind::archives, archive_names(manifest));
    return inputs;
}

bool still_fits(const Artifact& pin, const ArchiveSpec& archive) {
    if (archive.sha256) {
        return pin.sha256 == *archive.sha256;
    }
    const auto has_name = [&](const std::string& location) { return url::file_name(location) == pin.file; };
    return std::ranges::any_of(archive.locations, has_name);
}

bool pins_all_conda_packages(const Lock& lock, const Manifest& manifest) {
    const auto is_pinned = [&](const MatchSpec& spec) { return find_pin(lock.conda, spec.name) != nullptr; };
    return std::ranges::all_of(manifest.conda_packages, is_pinned);
}

bool is_current(const Lock& lock, const LockInputs& inputs, const Manifest& manifest) {
    const bool lacks_python = !lock.pip.empty() && find_pin(lock.conda, "python") == nullptr;
    return lock.inputs == inputs && pins_all_archives(lock, manifest) &&
           pins_all_conda_packages(lock, manifest) && !lacks_python;
}

Strings input_changes(const LockInputs& before, const LockInputs& now) {
    Strings changes = lines_only_in(before, now, '-');
    append(changes, lines_only_in(now, before, '+'));
    return changes;
}

} // namespace envpack
