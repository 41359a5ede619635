#include "cli/builder/bundle_output.hpp"
#include "cli/builder/manifest_inputs.hpp"
#include "cli/builder/prefetch_step.hpp"
#include "compile/source_wheels.hpp"
#include "compose/from_lock.hpp"

namespace envpack::cli {
namespace {

Exit run_build(Invocation& invocation) {
    const Manifest manifest = manifest_of(invocation);
    note_manifest_inputs(manifest);
    const OutputOptions output = output_options(invocation, manifest.name, manifest.target.platform());
    note_project_inputs(manifest, output.file);
    check_output(output); // again, for the inputs that could not be listed without it
    BuildContext context = build_context(invocation, manifest);
    LockResult locked = lock_manifest(invocation, context);
    note_pinned_inputs(manifest, locked.lock);
    with_repairs([&] {
        BuildPython python(context, locked.lock);
        const Wheels built =
            make_wheels(context, locked.lock, python, plan_keeper(invocation, manifest, locked));
        ensure_prefetch(
            invocation, context, locked, PrefetchNeed::files, [&] { return built; }, output.file);
        Draft draft = draft_bundle(
            context, built.with_libraries(locked.lock), built.wheels, [&] { return python.program(); },
            output.file);
        audit_and_write(invocation, std::move(draft), output, context.layers);
    });
    return Exit::ok;
}

} // namespace

Command build_command() {
    const Options options = with_manifest_options({locked_option()});
    return {
        .name = "build",
        .summary = "Resolve, download and hash a manifest into one bundle",
        .example = "manifest.yaml -o env.tar.zst",
        .options = with_output_options(options),
        .run = run_build,
    };
}

} // namespace envpack::cli
