#include "compose/from_lock.hpp"

#include "audit/audit.hpp"
#include "base/fs.hpp"
#include "base/report.hpp"
#include "compose/bytecode_layers.hpp"
#include "compose/clobbers.hpp"
#include "compose/composer.hpp"
#include "compose/imports.hpp"
#include "compose/library_links.hpp"
#include "fetch/url.hpp"
#include "resolve/pinned_layers.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The cache would hide that a local archive is no longer the pinned one.
void refuse_changed_archive(const ArchiveSpec& request, const Artifact& pin) {
    const std::string& file = request.locations[0];
    if (!url::is_remote(file) && request.locations.size() == 1 && fs::exists(file) &&
        sha256_of_file(file) != pin.sha256) {
        throw Error(
            Exit::damaged,
            fmt::format("cannot use {}: it does not have the pinned SHA-256, {}", file, pin.sha256.hex()),
            fmt::format("if it has rightly changed, pin it anew: envpack lock MANIFEST --upgrade {}",
                        pin.name));
    }
}

void add_packages(Draft& draft, BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels) {
    const Manifest& manifest = context.manifest;
    PinnedLayers layers(context);
    Strings conda_names;
    for (const CondaPin& pin : lock.conda) {
        layers.add(pin);
        conda_names.push_back(pin.name);
    }
    for (const PipPin& wheel : wheels) {
        layers.add_wheel(wheel);
    }
    for (const ArchiveSpec& request : manifest.archives) {
        refuse_changed_archive(request, *find_pin(lock.archives, request.name));
        layers.add_archive(*find_pin(lock.archives, request.name));
    }
    layers.make();

    const auto names = [](const auto& requests, const Artifact& pin) {
        return std::any_of(requests.begin(), requests.end(),
                           [&](const auto& request) { return request.name == pin.name; });
    };
    Composer composer(draft, context.layers, manifest.exclude);
    if (const CondaPin* python = find_pin(lock.conda, "python")) {
        composer.set_python(*python, *layers.of(*python));
    }
    for (const CondaPin* pin : closure(lock.conda, conda_names)) {
        composer.add_conda(*pin, layers.of(*pin), names(manifest.conda_packages, *pin));
    }
    for (size_t i = 0; i < wheels.size(); ++i) {
        composer.add_wheel(lock.pip[i], layers.of(wheels[i]),
                           lock.pip[i].direct || names(manifest.pip.packages, lock.pip[i]));
    }
    for (const ArchiveSpec& request : manifest.archives) {
        const Artifact& pin = *find_pin(lock.archives, request.name);
        composer.add_archive(pin, layers.of(pin), request.layout);
    }
    for (const FilesSpec& request : manifest.files) {
        composer.add_files(request);
    }
}

} // namespace

Draft draft_bundle(BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels,
                   const std::function<std::string()>& python) {
    const Manifest& manifest = context.manifest;
    Draft draft{{manifest.name,
                 "envpack " ENVPACK_VERSION,
                 manifest.target,
                 {},
                 {},
                 manifest.variables,
                 manifest.checks}};
    add_packages(draft, context, lock, wheels);
    settle_clobbers(draft);
    if (draft.index.python) {
        add_bytecode(draft, context.layers, find_pin(lock.conda, "python")->sha256.hex(), python,
                     context.workers);
        settle_clobbers(draft);
    }
    add_library_links(draft, context.layers);
    return draft;
}

void audit_draft(Draft& draft, const AllowedRules& allowed) {
    const Plan plan = draft.plan();
    draft.index.imported = imported_extensions(draft, plan);
    for (const PlannedFile& file : plan.files) {
        if (const Patches& patches = file.entry->patches;
            !patches.empty() && patches.placeholder.empty() && patches.sites[0].kind == SiteKind::fixed) {
            report::step(fmt::format("Repairing {}, which would not load on glibc 2.34 or later",
                                     Culprit{&file}.describe()));
        }
    }
    const Target& target = draft.index.target;
    enforce(audit_for_target(needs_of(draft.index, plan), target), allowed,
            fmt::format("build {} for {}", draft.index.name, target.describe()));
}

} // namespace envpack
