#include "base/fs.hpp"
#include "base/json.hpp"
#include "cli/builder/manifest_inputs.hpp"
#include "cli/builder/prefetch_step.hpp"
#include "cli/offline/shared_options.hpp"
#include "export/originals.hpp"

namespace envpack::cli {
namespace {

void report_saved(Invocation& invocation, const std::string& folder, const SavedOriginals& saved) {
    invocation.document.update({{"folder", folder}, {"files", saved.files}, {"size", saved.size}});
    invocation.text =
        fmt::format("{} holds {}, {}\n", folder, counted(saved.files, "file"), human_size(saved.size));
}

Exit run_fetch(Invocation& invocation) {
    const std::string folder = fs::absolute(invocation.value("--to"));
    const Manifest manifest = manifest_of(invocation);
    note_manifest_inputs(manifest);
    BuildContext context = build_context(invocation, manifest);
    LockResult locked = lock_manifest(invocation, context);
    with_repairs([&] {
        BuildPython python(context, locked.lock);
        const Wheels built =
            make_wheels(context, locked.lock, python, plan_keeper(invocation, manifest, locked));
        ensure_prefetch(
            invocation, context, locked, PrefetchNeed::files, [&] { return built; }, /*output=*/"");
        const SavedOriginals saved = save_originals(context, locked.lock, built.wheels, folder);
        report_saved(invocation, folder, saved);
    });
    return Exit::ok;
}

} // namespace

Command fetch_command() {
    const Options options{
        required_option("--to", folder_value(), "Gets conda/, wheels/, archives/, files/ and models/"),
        locked_option(),
        allow_option(),
    };
    return {
        .name = "fetch",
        .summary = "Save every original download as a conda channel, a wheel folder and archives",
        .example = "manifest.yaml --to downloads",
        .options = with_manifest_options(options),
        .run = run_fetch,
    };
}

} // namespace envpack::cli
