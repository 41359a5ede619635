#include "base/json.hpp"
#include "cli/builder/building.hpp"

namespace envpack::cli {
namespace {

Exit run_lock(Invocation& invocation) {
    with_lock(invocation, {}, [&](BuildContext& context, const LockResult& locked) {
        Json& packages = invocation.document["packages"] = Json::array();
        const auto list = [&](const auto& pins, const char* kind) {
            for (const Artifact& pin : pins) {
                packages.push_back({{"name", pin.name},
                                    {"version", pin.version},
                                    {"kind", kind},
                                    {"file", pin.file},
                                    {"sha256", pin.sha256}});
            }
        };
        list(locked.lock.conda, "conda");
        list(locked.lock.pip, "wheel");
        list(locked.lock.archives, "archive");
        invocation.text =
            fmt::format("{} {} {}\n", context.manifest.lock_file(),
                        locked.written ? "pins" : "is up to date, with", counted(packages.size(), "package"));
    });
    return Exit::ok;
}

} // namespace

Command lock_command() {
    return {
        "lock", "Resolve a manifest, and write its lock beside it", "manifest.yaml --upgrade numpy",
        manifest_options({{"--upgrade", Takes::any, "NAME", "Forget the pins of these packages, or of all"}}),
        run_lock};
}

} // namespace envpack::cli
