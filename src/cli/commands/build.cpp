#include "cli/shared/building.hpp"
#include "cli/shared/bundling.hpp"
#include "compose/from_lock.hpp"

namespace envpack::cli {
namespace {

Exit run(Invocation& invocation) {
    OutputOptions output;
    with_lock(
        invocation, [&](const Manifest& manifest) { output = output_options(invocation, manifest.name); },
        [&](BuildContext& context, const LockResult& locked) {
            deliver(invocation, draft_bundle(context, locked.lock), output, context.layers);
        });
    return Exit::ok;
}

} // namespace

Command build_command() {
    return {"build", "Resolve, download and hash a manifest into one bundle", "manifest.yaml -o env.tar.zst",
            bundling_options(manifest_options({locked_option()})), run};
}

} // namespace envpack::cli
