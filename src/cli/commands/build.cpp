#include "cli/shared/building.hpp"
#include "cli/shared/bundling.hpp"
#include "compose/from_lock.hpp"

namespace envpack::cli {
namespace {

Exit run(Invocation& invocation) {
    OutputOptions output;
    with_lock(
        invocation, [&](const Manifest& manifest) { output = output_options(invocation, manifest.name); },
        [&](Workshop& workshop, const Locked& locked) {
            deliver(invocation, draft_bundle(workshop, locked.lock), output, workshop.layers);
        });
    return Exit::ok;
}

} // namespace

Command build_command() {
    return {"build", "Resolve, download and hash a manifest into one bundle", "manifest.yaml -o env.tar.zst",
            bundling_options(manifest_options({locked_option()})), run};
}

} // namespace envpack::cli
