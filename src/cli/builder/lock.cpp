#include "base/json.hpp"
#include "cli/builder/prefetch_step.hpp"
#include "cli/offline/shared_options.hpp"

namespace envpack::cli {
namespace {

Json pin_json(const Artifact& pin, const char* kind) {
    return {
        {"name", pin.name}, {"version", pin.version}, {"kind", kind},
        {"file", pin.file}, {"sha256", pin.sha256},
    };
}

void report_pins(Invocation& invocation, const Manifest& manifest, const LockResult& locked) {
    Json packages = Json::array();
    for (const Artifact& pin : locked.lock.conda) {
        packages.push_back(pin_json(pin, "conda"));
    }
    for (const Artifact& pin : locked.lock.pip) {
        packages.push_back(pin_json(pin, "wheel"));
    }
    for (const Artifact& pin : locked.lock.archives) {
        packages.push_back(pin_json(pin, "archive"));
    }
    for (const Artifact& pin : locked.lock.files) {
        packages.push_back(pin_json(pin, "files"));
    }
    for (const ModelPin& pin : locked.lock.models) {
        packages.push_back({{"name", pin.repository},
                            {"version", pin.commit},
                            {"kind", "model"},
                            {"file", ""},
                            {"sha256", ""}});
    }
    const std::string_view verb = locked.written ? "pins" : "is up to date, with";
    invocation.text =
        fmt::format("{} {} {}\n", manifest.lock_file(), verb, counted(packages.size(), "package"));
    invocation.document["packages"] = std::move(packages);
}

Exit run_lock(Invocation& invocation) {
    const Manifest manifest = manifest_of(invocation);
    BuildContext context = build_context(invocation, manifest);
    LockResult locked = lock_manifest(invocation, context);
    with_repairs([&] {
        const PlanKeeper keep_plan = plan_keeper(invocation, manifest, locked);
        plan_builds(context, locked.lock, keep_plan);
        const auto wheels = [&] {
            BuildPython python(context, locked.lock);
            return make_wheels(context, locked.lock, python, keep_plan);
        };
        ensure_prefetch(invocation, context, locked, PrefetchNeed::pin, wheels, /*output=*/"");
    });
    report_pins(invocation, manifest, locked);
    return Exit::ok;
}

} // namespace

Command lock_command() {
    const Options options{
        variadic_option("--upgrade", text_value("NAME"), "Forget the pins of these packages, or of all"),
        allow_option(),
    };
    return {
        .name = "lock",
        .summary = "Resolve a manifest, and write its lock beside it",
        .example = "manifest.yaml --upgrade numpy",
        .options = with_manifest_options(options),
        .run = run_lock,
    };
}

} // namespace envpack::cli
