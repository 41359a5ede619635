#include "cli/builder/building.hpp"
#include "cli/builder/bundling.hpp"
#include "compile/source_wheels.hpp"
#include "compose/from_lock.hpp"

namespace envpack::cli {
namespace {

Exit run_build(Invocation& invocation) {
    OutputOptions output;
    with_lock(
        invocation, [&](const Manifest& manifest) { output = output_options(invocation, manifest.name); },
        [&](BuildContext& context, const LockResult& locked) {
            BuildPython python(context, locked.lock.conda);
            const std::vector<PipPin> wheels = wheels_for(locked.lock, context, python);
            Draft draft = draft_bundle(context, locked.lock, wheels, [&] { return python.program(); });
            deliver(invocation, std::move(draft), output, context.layers);
        });
    return Exit::ok;
}

} // namespace

Command build_command() {
    return {"build", "Resolve, download and hash a manifest into one bundle", "manifest.yaml -o env.tar.zst",
            bundling_options(manifest_options({locked_option()})), run_build};
}

} // namespace envpack::cli
