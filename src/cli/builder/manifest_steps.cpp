#include "cli/builder/manifest_steps.hpp"

#include "base/json.hpp"
#include "base/report.hpp"
#include "cli/offline/shared_options.hpp"
#include "compose/data_places.hpp"
#include "manifest/load.hpp"

namespace envpack::cli {
namespace {

LockOptions lock_options(const Invocation& invocation) {
    LockOptions options{.must_be_current = invocation.has("--locked"),
                        .allowed = allowed_refusals(invocation)};
    if (invocation.has("--upgrade")) {
        options.upgrade = invocation.comma_separated("--upgrade");
    }
    return options;
}

void report_choices(Invocation& invocation, const LockResult& locked) {
    Json notes = Json::array();
    for (const SolveNote& note : locked.notes) {
        notes.push_back({{"name", note.name},
                         {"version", note.version},
                         {"newest", note.newest},
                         {"reason", note.reason}});
    }
    invocation.document["held_back"] = std::move(notes);
    if (!locked.notes.empty()) {
        report::step("Not at their newest releases:" + indented(join(note_lines(locked.notes), "\n")));
    }
    if (!locked.advice.empty()) {
        report::step(locked.advice);
    }
}

} // namespace

Options with_manifest_options(const Options& own) {
    const Options first{
        positional("manifest", file_value(),
                   "A manifest, or another tool's project, lock or list of packages"),
    };
    const Options last{
        flag("--offline", "Use only the cache and local files"),
        value_option("--python", text_value("VERSION"), "The version of Python, in place of the file's"),
        value_option("--target-host", file_value(), "The target, as `envpack probe` printed it there"),
        platform_option(),
        value_option("--as-of", text_value("DATE"), "Take nothing that was published after this day"),
        repeated_option("--group", text_value("NAME"), "Add this dependency group of the project"),
        repeated_option("--extra", text_value("NAME"), "Add this extra of the project"),
        value_option("--environment", text_value("NAME"),
                     "The environment in a pixi.lock (default: default)"),
    };
    return concatenated(concatenated(first, own), last);
}

Option platform_option() {
    return value_option("--platform", choice_value(platform_names()),
                        "The kind of server, in place of the target's");
}

Option locked_option() {
    return flag("--locked", "Fail if the lock is absent or stale, instead of resolving");
}

Manifest manifest_of(const Invocation& invocation) {
    const ManifestOverrides overrides{.python = invocation.value("--python"),
                                      .target_host = invocation.value("--target-host"),
                                      .platform = invocation.value("--platform"),
                                      .as_of = invocation.value("--as-of"),
                                      .groups = invocation.comma_separated("--group"),
                                      .extras = invocation.comma_separated("--extra"),
                                      .environment = invocation.value("--environment")};
    return load_manifest(invocation.value("manifest"), overrides);
}

BuildContext build_context(const Invocation& invocation, const Manifest& manifest) {
    const Offline offline = invocation.has("--offline") ? Offline::yes : Offline::no;
    return {manifest, offline, invocation.workers};
}

LockResult lock_manifest(Invocation& invocation, BuildContext& context) {
    const LockOptions options = lock_options(invocation);
    data_places(context.manifest); // only to refuse variables that hide the models, before the long work
    LockResult locked;
    with_repairs([&] { locked = ensure_lock(context, options, source_help(context)); });

    const Manifest& manifest = context.manifest;
    if (locked.written) {
        report::step(fmt::format("Wrote {}{}", manifest.lock_file(), indented(join(locked.changes, "\n"))));
    }
    report_choices(invocation, locked);
    invocation.document.update(
        {{"name", manifest.name}, {"lock", manifest.lock_file()}, {"lock_written", locked.written}});
    return locked;
}

PlanKeeper plan_keeper(Invocation& invocation, const Manifest& manifest, LockResult& locked) {
    return [&invocation, &manifest, &locked](const BuildPlan& plan) {
        if (invocation.has("--locked")) {
            report::warn(fmt::format("{} does not pin the tools that build {}, so they were resolved now",
                                     manifest.lock_file(), plan.name),
                         "build once without --locked, to add them");
        } else if (write_lock(manifest, locked.lock)) {
            locked.written = true;
            invocation.document["lock_written"] = true;
        }
    };
}

} // namespace envpack::cli
