#include "pack/pack.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "cli/builder/bundle_output.hpp"
#include "host/host.hpp"
#include "manifest/target_yaml.hpp"
#include "prefix/installation.hpp"
#include "prefix/swap.hpp"
#include "resolve/build_context.hpp"

namespace envpack::cli {
namespace {

Target pack_target(const Invocation& invocation) {
    if (invocation.has("--target-host")) {
        return read_host_file(invocation.value("--target-host"));
    }
    return {.glibc = describe_host(AskDriver::no).glibc};
}

PackOptions pack_options(const Invocation& invocation) {
    const std::string root = fs::absolute(invocation.value("prefix"));
    const std::string name = invocation.value_or("--name", path::name(root));
    return {
        .root = root,
        .name = as_environment_name(name),
        .target = pack_target(invocation),
        .exclude = invocation.values("--exclude"),
        .imports = invocation.comma_separated("--import"),
        .include_external = invocation.has("--include-external"),
    };
}

void refuse_output_inside(const std::string& root, const std::string& file) {
    if (path::within(fs::real_path(file), fs::real_path(root))) {
        throw Error(Exit::usage, fmt::format("cannot write {}: it would be inside the environment", file),
                    "give -o a file elsewhere");
    }
}

Exit run_pack(Invocation& invocation) {
    const PackOptions options = pack_options(invocation);
    if (!options.target.is_native()) {
        throw Error(Exit::unsuited,
                    fmt::format("cannot pack {}: it is for {}, and the server is {}", options.root,
                                native_platform().subdir, options.target.subdir),
                    "list its packages in a manifest, and build that for the server");
    }
    OutputOptions output = output_options(invocation, options.name, native_platform());
    refuse_output_inside(options.root, output.file);
    Swap::recover(options.root);
    if (output.base && fs::is_readable(path::join(options.root, head_file))) {
        if (const std::optional<Bundle> installed = read_head(options.root)) {
            add_tables_from(*installed, *output.base, invocation.workers);
        }
    }
    const Cache cache;
    const LayerStore store(cache.folder("layers"), cache.folder("tmp"), invocation.workers);
    invocation.document["name"] = options.name;
    with_repairs([&] {
        Draft draft = draft_from_prefix(options, output.base, store, invocation.workers);
        audit_and_write(invocation, std::move(draft), output, store);
    });
    return Exit::ok;
}

} // namespace

Command pack_command() {
    const Options options{
        positional("prefix", folder_value(), "The environment"),
        value_option("--name", text_value("NAME"), "The bundle's name (default: the folder's)"),
        value_option("--target-host", file_value(),
                     "The target, as `envpack probe` printed it there (default: this glibc)"),
        repeated_option("--import", text_value("MODULE"), "A module for the self-check to import"),
        repeated_option("--exclude", text_value("PATTERN"), "Leave out the files that match"),
        flag("--include-external", "Also bundle editable installs, and what links lead to"),
    };
    return {
        .name = "pack",
        .summary = "Bundle an existing conda environment or virtualenv",
        .example = "~/miniconda3/envs/train --import torch",
        .options = with_output_options(options),
        .run = run_pack,
    };
}

} // namespace envpack::cli
