#include "pack/pack.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "cli/builder/bundling.hpp"
#include "host/host.hpp"
#include "manifest/target_yaml.hpp"
#include "prefix/swap.hpp"
#include "resolve/build_context.hpp"

namespace envpack::cli {
namespace {

Exit run_pack(Invocation& invocation) {
    const std::string root = fs::absolute(invocation.value("prefix"));
    const PackOptions options{
        root,
        as_environment_name(invocation.has("--name") ? invocation.value("--name") : path::name(root)),
        invocation.has("--target-host") ? read_host_file(invocation.value("--target-host"))
                                        : Target{.glibc = describe_host(AskDriver::no).glibc},
        invocation.values("--exclude"),
        words(join(invocation.values("--import"), ","), ","),
        invocation.has("--include-external")};
    const OutputOptions output = output_options(invocation, options.name);
    if (path::within(fs::real_path(output.file), fs::real_path(root))) {
        throw Error(Exit::usage,
                    fmt::format("cannot write {}: it would be inside the environment", output.file),
                    "give -o a file elsewhere");
    }
    Swap::recover(root);
    const Cache cache;
    const LayerStore store(cache.folder("layers"), cache.folder("tmp"), invocation.workers);
    invocation.document["name"] = options.name;
    with_repairs(
        [&] { deliver(invocation, draft_from_prefix(options, store, invocation.workers), output, store); });
    return Exit::ok;
}

} // namespace

Command pack_command() {
    return {"pack", "Bundle an existing conda environment or virtualenv",
            "~/miniconda3/envs/train --import torch",
            bundling_options({{"prefix", Takes::required, "DIR", "The environment"},
                              {"--name", Takes::one, "NAME", "The bundle's name (default: the folder's)"},
                              {"--target-host", Takes::one, "FILE",
                               "The target, as `envpack probe` printed it there (default: this glibc)"},
                              {"--import", Takes::several, "MODULE", "A module for the self-check to import"},
                              {"--exclude", Takes::several, "PATTERN", "Leave out the files that match"},
                              {"--include-external", Takes::nothing, "",
                               "Also bundle editable installs, and what links lead to"}}),
            run_pack};
}

} // namespace envpack::cli
