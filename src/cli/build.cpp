#include "build/build.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "build/output.hpp"
#include "cli/building.hpp"
#include "cli/checking.hpp"

namespace envpack::cli {
namespace {

Exit run(Invocation& invocation) {
    const Strings allowed = allowed_refusals(invocation);
    OutputOptions output;
    const auto choose_output = [&](const Manifest& manifest) {
        output.file = fs::absolute(invocation.has("--output") ? invocation.value("--output")
                                                              : "bundles/" + manifest.name + ".tar.zst");
        check_output(output);
    };
    with_lock(invocation, choose_output, [&](Workshop& workshop, const Locked& locked) {
        const Draft draft = draft_bundle(workshop, locked.lock);
        const WrittenBundle written = write_output(draft, output, workshop.layers, workshop.workers);
        invocation.document.update({{"bundle", output.file}, {"id", written.id}, {"size", written.size}});
        invocation.text = fmt::format("{} is ready: {}\n", output.file, human_size(written.size));
    });
    return Exit::ok;
}

} // namespace

Command build_command() {
    return {
        "build", "Resolve, download and hash a manifest into one bundle", "manifest.yaml -o env.tar.zst",
        manifest_options({{"-o,--output", Takes::one, "FILE", "The bundle (default: bundles/NAME.tar.zst)"},
                          locked_option(),
                          allow_option()}),
        run};
}

} // namespace envpack::cli
