#include "compose/from_lock.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "compose/bytecode_layers.hpp"
#include "compose/carried_data.hpp"
#include "compose/clobbers.hpp"
#include "compose/composer.hpp"
#include "compose/early_imports.hpp"
#include "compose/hidden_modules.hpp"
#include "compose/library_links.hpp"
#include "compose/own_outputs.hpp"
#include "compose/windows_files.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url.hpp"
#include "resolve/pinned_layers.hpp"
#include "resolve/requested.hpp"

namespace envpack {
namespace {

/// The cache would hide that a local archive is no longer the pinned one.
void refuse_changed_archive(const ArchiveSpec& spec, const Artifact& pin) {
    const std::string& file = spec.locations[0];
    const bool is_only_local = spec.locations.size() == 1 && !url::is_remote(file);
    if (is_only_local && fs::exists(file) && sha256_of_file(file) != pin.sha256) {
        throw Error(
            Exit::damaged,
            fmt::format("cannot use {}: it does not have the pinned SHA-256, {}", file, pin.sha256.hex()),
            fmt::format("if it has rightly changed, pin it anew: envpack lock MANIFEST --upgrade {}",
                        pin.name));
    }
}

PinnedLayers make_pinned_layers(BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels) {
    PinnedLayers layers(context);
    for (const CondaPin& pin : lock.conda) {
        layers.add(pin);
    }
    for (const PipPin& wheel : wheels) {
        layers.add_wheel(wheel);
    }
    for (const ArchiveSpec& spec : context.manifest.archives) {
        const Artifact& pin = *find_pin(lock.archives, spec.name);
        refuse_changed_archive(spec, pin);
        layers.add_archive(pin);
    }
    layers.make();
    return layers;
}

/// direct_url.json (PEP 610), for a package that was asked for by its URL. Empty for any other, and for a
/// local one, whose path means nothing on the server.
std::string direct_url_record(const PipPin& pin) {
    if (!pin.direct || !url::is_remote(pin.url)) {
        return {};
    }
    Json record{{"url", url::redacted(pin.url)}};
    if (pin.source == PipSource::git) {
        record["vcs_info"] = {{"vcs", "git"}, {"commit_id", pin.commit}};
    } else {
        const std::string hash = pin.sha256.hex();
        record["archive_info"] = {{"hash", "sha256=" + hash}, {"hashes", {{"sha256", hash}}}};
    }
    if (!pin.subdirectory.empty()) {
        record["subdirectory"] = pin.subdirectory;
    }
    return dump_json(record);
}

void add_packages(Draft& draft, BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels) {
    const Manifest& manifest = context.manifest;
    const PinnedLayers layers = make_pinned_layers(context, lock, wheels);
    Composer composer(draft, context.layers, manifest.exclude);
    if (const CondaPin* python = find_pin(lock.conda, "python")) {
        composer.set_python(*python, *layers.of(*python));
    }
    for (const CondaPin* pin : dependencies_first(lock.conda)) {
        composer.add_conda(*pin, layers.of(*pin), is_requested(*pin, manifest));
    }
    for (size_t i = 0; i < wheels.size(); ++i) {
        const PipPin& pin = lock.pip[i];
        composer.add_wheel(pin, layers.of(wheels[i]), is_requested(pin, manifest), direct_url_record(pin));
    }
    for (const ArchiveSpec& spec : manifest.archives) {
        const Artifact& pin = *find_pin(lock.archives, spec.name);
        composer.add_archive(pin, layers.of(pin), spec.layout);
    }
}

/// The lock is written before this and is the same in every build, so it travels like any other file.
void add_local_files(Draft& draft, const BuildContext& context, const std::string& output) {
    const Manifest& manifest = context.manifest;
    OwnOutputs outputs(output, manifest.name, path::join(context.cache.root(), cache_version_folder));
    const BundlingRules rules{
        .is_output = [&](const auto& source, const auto& status) { return outputs.includes(source, status); },
        .public_file = fs::status(manifest.lock_file(), fs::Follow::yes).identity,
    };
    Composer composer(draft, context.layers, manifest.exclude);
    for (const FilesSpec& spec : manifest.files) {
        composer.add_files(spec, rules);
    }
}

Draft draft_contents(BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels,
                     const std::string& output, DraftUse use) {
    const Manifest& manifest = context.manifest;
    Draft draft{.index = {.name = manifest.name,
                          .built_by = "envpack " ENVPACK_VERSION,
                          .target = manifest.target,
                          .variables = manifest.variables,
                          .checks = manifest.checks}};
    add_packages(draft, context, lock, wheels);
    add_carried_data(draft, context, lock, use);
    if (!manifest.files.empty()) {
        add_local_files(draft, context, output);
    }
    if (manifest.target.platform().is_windows()) {
        fold_letter_case(draft);
    }
    leave_out_hidden_modules(draft);
    settle_clobbers(draft);
    return draft;
}

} // namespace

Draft draft_bundle(BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels,
                   const std::function<std::string()>& python, const std::string& output) {
    Draft draft = draft_contents(context, lock, wheels, output, DraftUse::bundle);
    if (draft.index.python) {
        const CondaPin* builders = find_pin(lock.builder_python, "python");
        const CondaPin& compiler = builders != nullptr ? *builders : *find_pin(lock.conda, "python");
        add_bytecode(draft, context.layers, compiler.sha256.hex(), python, context.workers);
        settle_clobbers(draft);
    }
    if (context.manifest.target.platform().is_windows()) {
        add_dll_folders(draft);
    } else {
        add_library_links(draft, context.layers);
        add_early_imports(draft, context.layers);
    }
    return draft;
}

Draft draft_for_prefetch(BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels,
                         const std::string& output) {
    Draft draft = draft_contents(context, lock, wheels, output, DraftUse::prefetch);
    add_library_links(draft, context.layers);
    add_early_imports(draft, context.layers);
    return draft;
}

} // namespace envpack
