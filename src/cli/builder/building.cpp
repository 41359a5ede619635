#include "cli/builder/building.hpp"

#include "base/json.hpp"
#include "base/report.hpp"
#include "compile/build_python.hpp"
#include "manifest/load.hpp"

namespace envpack::cli {

std::vector<Option> manifest_options(std::vector<Option> own) {
    own.insert(own.begin(),
               {"manifest", Takes::required, "FILE", "A manifest, an environment.yml or a requirements.txt"});
    own.insert(own.end(),
               {{"--offline", Takes::nothing, "", "Use only the cache and local files"},
                {"--python", Takes::one, "VERSION", "The version of Python, in place of the file's"},
                {"--target-host", Takes::one, "FILE", "The target, as `envpack probe` printed it there"}});
    return own;
}

Option locked_option() {
    return {"--locked", Takes::nothing, "", "Fail if the lock is absent or stale, instead of resolving"};
}

void with_lock(Invocation& invocation, const std::function<void(const Manifest&)>& before,
               const std::function<void(BuildContext&, const LockResult&)>& work) {
    const Manifest manifest = load_manifest(
        invocation.value("manifest"), {invocation.value("--python"), invocation.value("--target-host")});
    if (before) {
        before(manifest);
    }
    LockOptions options{invocation.has("--locked")};
    if (invocation.has("--upgrade")) {
        options.upgrade = words(join(invocation.values("--upgrade"), ","), ",");
    }
    BuildContext context(manifest, invocation.has("--offline") ? Offline::yes : Offline::no,
                         invocation.workers);
    LockResult locked;
    with_repairs([&] { locked = ensure_lock(context, options, python_provider(context)); });
    if (locked.written) {
        report::step(fmt::format("Wrote {}{}", manifest.lock_file(), indented(join(locked.changes, "\n"))));
    }
    invocation.document.update(
        {{"name", manifest.name}, {"lock", manifest.lock_file()}, {"lock_written", locked.written}});
    with_repairs([&] { work(context, locked); });
}

} // namespace envpack::cli
