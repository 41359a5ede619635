#include "cli/builder/manifest_steps.hpp"

#include "base/json.hpp"
#include "base/report.hpp"
#include "compile/build_python.hpp"
#include "manifest/load.hpp"

namespace envpack::cli {
namespace {

LockOptions lock_options(const Invocation& invocation) {
    LockOptions options{.must_be_current = invocation.has("--locked")};
    if (invocation.has("--upgrade")) {
        options.upgrade = invocation.comma_separated("--upgrade");
    }
    return options;
}

} // namespace

Options with_manifest_options(const Options& own) {
    const Options first{
        positional("manifest", file_value(), "A manifest, an environment.yml or a requirements.txt"),
    };
    const Options last{
        flag("--offline", "Use only the cache and local files"),
        value_option("--python", text_value("VERSION"), "The version of Python, in place of the file's"),
        value_option("--target-host", file_value(), "The target, as `envpack probe` printed it there"),
    };
    return concatenated(concatenated(first, own), last);
}

Option locked_option() {
    return flag("--locked", "Fail if the lock is absent or stale, instead of resolving");
}

Manifest manifest_of(const Invocation& invocation) {
    const ManifestOverrides overrides{.python = invocation.value("--python"),
                                      .target_host = invocation.value("--target-host")};
    return load_manifest(invocation.value("manifest"), overrides);
}

BuildContext build_context(const Invocation& invocation, const Manifest& manifest) {
    const Offline offline = invocation.has("--offline") ? Offline::yes : Offline::no;
    return {manifest, offline, invocation.workers};
}

LockResult lock_manifest(Invocation& invocation, BuildContext& context) {
    const LockOptions options = lock_options(invocation);
    LockResult locked;
    with_repairs([&] { locked = ensure_lock(context, options, python_provider(context)); });

    const Manifest& manifest = context.manifest;
    if (locked.written) {
        report::step(fmt::format("Wrote {}{}", manifest.lock_file(), indented(join(locked.changes, "\n"))));
    }
    invocation.document.update(
        {{"name", manifest.name}, {"lock", manifest.lock_file()}, {"lock_written", locked.written}});
    return locked;
}

} // namespace envpack::cli
