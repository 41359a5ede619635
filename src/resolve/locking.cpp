#include "resolve/locking.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/redaction.hpp"
#include "manifest/user_text.hpp"
#include "package/metadata.hpp"
#include "resolve/given_hashes.hpp"
#include "resolve/lock_inputs.hpp"
#include "resolve/review.hpp"

#include <map>
#include <set>

namespace envpack {
namespace {

constexpr uint64_t largest_lock = 64 * mib;
/// An archive has no version, so a list of changes shows this much of its hash.
constexpr size_t archive_hash_digits_shown = 12;

bool upgrades_everything(const LockOptions& options) {
    return options.upgrade && options.upgrade->empty();
}

/// Nothing if there is no lock, or if it is damaged and none of its pins would be kept anyway.
std::optional<Lock> read_lock(const Manifest& manifest, const LockOptions& options) {
    const std::string file = manifest.lock_file();
    if (!fs::exists(file)) {
        return std::nullopt;
    }
    const std::string text = read_user_text(file, largest_lock);
    try {
        return decode_lock(text, file, manifest.target.subdir);
    } catch (const Error& error) {
        if (!is_lock_text(text)) {
            throw Error(Exit::usage, fmt::format("cannot use {} as the lock: envpack did not write it", file),
                        "move it away, or rename the manifest");
        }
        if (upgrades_everything(options)) {
            return std::nullopt;
        }
        if (dynamic_cast<const NotUtf8*>(&error) != nullptr) {
            throw; // its own hint keeps the pins
        }
        throw Error(Exit::usage, error.what(),
                    "restore the lock, or make a new one with `envpack lock MANIFEST --upgrade`");
    }
}

/// Those of other platforms, which a new lock keeps.
std::map<std::string, Lock> other_sections(const Manifest& manifest) {
    std::map<std::string, Lock> sections;
    const std::string file = manifest.lock_file();
    const std::string text = replace_all(try_read_file(file).value_or(""), nul, ""); // it may be UTF-16
    for (const auto& subdir : platform_names()) {
        if (subdir == manifest.target.subdir || !contains(text, subdir + ":")) {
            continue;
        }
        try {
            sections[subdir] = decode_lock(read_user_text(file, largest_lock), file, subdir);
        } catch (const Error& error) {
            report::warn(fmt::format("the new lock has no pins for {}: {}", subdir, error.what()),
                         fmt::format("lock again with --platform {}", subdir));
        }
    }
    std::erase_if(sections, [](const auto& section) { return section.second.inputs.by_key.empty(); });
    return sections;
}

Error lock_not_current(const Manifest& manifest, const std::optional<Lock>& old, const LockInputs& inputs) {
    std::string cause = "there is no such file";
    if (old && old->inputs.by_key.empty()) {
        cause = "it has no section for " + manifest.target.subdir;
    } else if (old) {
        const Strings changes = input_changes(respelt(old->inputs, manifest), inputs);
        cause = "it does not match the manifest" + indented(url::redacted_text(join(changes, "\n")));
        if (changes.empty() && manifest.has_foreign_lock()) {
            cause = "the project's own files have changed";
        }
    }
    return {Exit::usage, fmt::format("cannot use {} with --locked: {}", manifest.lock_file(), cause),
            "run `envpack lock` on the manifest, or leave out --locked"};
}

Strings pinned_names(const Lock& lock) {
    Strings names;
    for (const CondaPin& pin : lock.conda) {
        names.push_back(pin.name);
    }
    for (const PipPin& pin : lock.pip) {
        names.push_back(pin.name);
    }
    for (const Artifact& pin : lock.archives) {
        names.push_back(pin.name);
    }
    for (const Artifact& pin : lock.files) {
        names.push_back(pin.name);
    }
    for (const ModelPin& pin : lock.models) {
        names.push_back(pin.repository);
    }
    return names;
}

/// Removes the conda pin of that name, or else the other pins. Returns whether there was any.
bool forget_pin(Lock& lock, const std::string& name) {
    const auto is_named = [&](const Artifact& pin) { return normal_name(pin.name) == normal_name(name); };
    const size_t conda_pins = std::erase_if(lock.conda, is_named);
    if (conda_pins > 0) {
        lock.inputs.set(InputKind::conda, {}); // the other conda pins are no longer a whole solution
        return true;
    }
    const auto is_the_model = [&](const ModelPin& pin) { return lower(pin.repository) == lower(name); };
    return std::erase_if(lock.pip, is_named) + std::erase_if(lock.archives, is_named) +
               std::erase_if(lock.files, is_named) + std::erase_if(lock.models, is_the_model) >
           0;
}

/// The same among the pins of the builds. A plan that loses one is made again.
bool forget_build_pin(Lock& lock, const std::string& name) {
    const auto is_named = [&](const Artifact& pin) { return normal_name(pin.name) == normal_name(name); };
    bool was_pinned = false;
    for (BuildPlan& plan : lock.builds) {
        if (std::erase_if(plan.conda, is_named) + std::erase_if(plan.pip, is_named) > 0) {
            plan.basis = Digest();
            was_pinned = true;
        }
    }
    return was_pinned;
}

Error unknown_upgrade(const std::string& name, const Strings& known_names) {
    std::string hint;
    if (!known_names.empty()) {
        hint = fmt::format("did you mean {}?", nearest(name, known_names));
    }
    return {Exit::usage, fmt::format("cannot upgrade {}: the lock has no such package", name), hint};
}

/// Release 0.1.0 left some secrets in its hints.
template <typename Pin>
void redact_hints(std::vector<Pin>& pins) {
    for (Pin& pin : pins) {
        pin.url = url::redacted(pin.url);
    }
}

/// The old lock without the pins that are to be upgraded.
Lock pins_to_keep(const std::optional<Lock>& old, const LockOptions& options) {
    if (!old || upgrades_everything(options)) {
        return {};
    }
    Lock kept = *old;
    redact_hints(kept.conda);
    redact_hints(kept.pip);
    redact_hints(kept.archives);
    if (!options.upgrade) {
        return kept;
    }
    const Strings known_names = pinned_names(*old);
    std::set<std::string> forgotten;
    for (const auto& name : *options.upgrade) {
        const bool is_repeat = !forgotten.insert(normal_name(name)).second;
        const bool is_for_building = forget_build_pin(kept, name);
        if (!is_repeat && !forget_pin(kept, name) && !is_for_building && name != prefetch_name) {
            throw unknown_upgrade(name, known_names);
        }
    }
    return kept;
}

/// What a list of changes shows of each pin, by name.
std::map<std::string, std::string> shown_versions(const Lock& lock) {
    std::map<std::string, std::string> versions;
    for (const CondaPin& pin : lock.conda) {
        versions[pin.name] = pin.version + " " + pin.build;
    }
    for (const PipPin& pin : lock.pip) {
        versions[pin.name] = pin.version.empty() ? url::redacted(pin.url) : pin.version;
    }
    for (const Artifact& pin : lock.archives) {
        versions[pin.name] = pin.sha256.hex().substr(0, archive_hash_digits_shown);
    }
    for (const FilePin& pin : lock.files) {
        versions[path::join(pin.into, pin.name)] = pin.sha256.hex().substr(0, archive_hash_digits_shown);
    }
    for (const ModelPin& pin : lock.models) {
        versions[fmt::format("{}@{}", pin.repository, pin.revision)] =
            pin.commit.substr(0, archive_hash_digits_shown);
    }
    return versions;
}

Strings changes_between(const Lock& before, const Lock& now) {
    auto old_versions = shown_versions(before);
    auto new_versions = shown_versions(now);
    std::set<std::string> sorted_names;
    for (const auto* versions : {&old_versions, &new_versions}) {
        for (const auto& [name, version] : *versions) {
            sorted_names.insert(name);
        }
    }

    Strings changes;
    for (const auto& name : sorted_names) {
        const std::string& old_version = old_versions[name];
        const std::string& new_version = new_versions[name];
        if (old_version == new_version) {
            continue;
        }
        if (old_version.empty()) {
            changes.push_back(fmt::format("+ {} {}", name, new_version));
        } else if (new_version.empty()) {
            changes.push_back(fmt::format("- {} {}", name, old_version));
        } else {
            changes.push_back(fmt::format("~ {} {} -> {}", name, old_version, new_version));
        }
    }
    return changes;
}

} // namespace

bool write_lock(const Manifest& manifest, const Lock& lock) {
    const std::string file = manifest.lock_file();
    std::map<std::string, Lock> sections = other_sections(manifest);
    sections[manifest.target.subdir] = lock;
    const std::string text = encode_lock(sections);
    if (try_read_file(file) == text) {
        return false;
    }
    replace_file(file, text, Sync::yes);
    return true;
}

LockResult ensure_lock(BuildContext& context, const LockOptions& options, const SourceHelp& help) {
    const Manifest& manifest = context.manifest;
    const std::optional<Lock> old = read_lock(manifest, options);
    const LockInputs inputs = lock_inputs_of(manifest);
    LockResult result;
    if (old && !options.upgrade && is_current(*old, inputs, manifest)) {
        result.lock = *old;
        redact_hints(result.lock.conda); // they go into the bundle
        refuse_misfits(manifest, result.lock, options.allowed);
        check_pip_hashes(context, result.lock, inputs);
        check_archive_hashes(context, result.lock);
    } else if (options.must_be_current) {
        throw lock_not_current(manifest, old, inputs);
    } else {
        Lock kept = pins_to_keep(old, options);
        forget_moved_files(kept, manifest);
        forget_outdated_pins(kept, inputs);
        Resolution resolution = resolve_manifest(context, help, kept, inputs, options.allowed);
        result = {.lock = std::move(resolution.lock), .notes = resolution.notes, .advice = resolution.advice};
        result.lock.builds = kept.builds;
        result.lock.drop_unused_builds();
        if (old && !manifest.prefetch.empty()) { // it stays until the commands have given a new result
            result.lock.prefetch = old->prefetch;
        }
        check_archive_hashes(context, result.lock);
        result.written = write_lock(manifest, result.lock);
        if (old && !old->inputs.by_key.empty()) {
            result.changes = changes_between(*old, result.lock);
        }
    }
    result.renews_prefetch =
        options.upgrade && (options.upgrade->empty() || has(*options.upgrade, prefetch_name));
    review_solution(manifest, result.lock);
    return result;
}

} // namespace envpack
