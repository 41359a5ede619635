#include "install/post_link.hpp"

#include "activate/activated.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "platform/platform.hpp"
#include "prefix/installation.hpp"

namespace envpack {
namespace {

constexpr std::chrono::hours script_timeout{1};
/// conda's scripts leave their messages for the user in this file, in the prefix.
constexpr std::string_view script_messages_file = ".messages.txt";

std::string script_path(const Package& package) {
    return native_layout().post_link_script(package.name);
}

std::string build_number_of(const Package& package) {
    const Json record = parse_checked_json(package.conda_record);
    const Json& number = member_of(record, "build_number");
    return number.is_number() ? dump_json(number) : "0";
}

/// With the variables that conda gives to a script.
Command script_command(const Package& package, const Activation& activation) {
    const std::string& prefix = activation.prefix;
    const std::string shell = find_shell(activated(activation, {}).environment);
    Command command = activated(activation, {shell, path::join(prefix, script_path(package))});
    command.folder = path::join(prefix, native_layout().programs);
    command.timeout = script_timeout;
    command.environment["PREFIX"] = prefix;
    command.environment["ROOT_PREFIX"] = prefix;
    command.environment["PKG_NAME"] = package.name;
    command.environment["PKG_VERSION"] = package.version;
    command.environment["PKG_BUILDNUM"] = build_number_of(package);
    return command;
}

void show_script_messages(const Package& package, const std::string& prefix) {
    const std::string file = path::join(prefix, script_messages_file);
    if (const auto text = try_read_file(file)) {
        report::step(fmt::format("{} says:{}", package.name, indented(*text)));
        fs::remove_tree(file);
    }
}

void run_script(const Package& package, const Activation& activation) {
    report::step("Running the post-link script of " + package.label());
    const ProcessResult outcome = run_process(script_command(package, activation));
    show_script_messages(package, activation.prefix);
    if (!outcome.ok()) {
        throw Error(Exit::failure,
                    fmt::format("cannot install {} at {}: its script {} {}", package.label(),
                                activation.prefix, script_path(package), outcome.summary()),
                    "such scripts may want the network; --no-scripts installs without them");
    }
}

/// Enough to tell that a file was written, without reading it.
struct FileStamp {
    uint64_t size = 0;
    int64_t mtime = 0;
    int64_t mtime_nanoseconds = 0;

    bool operator==(const FileStamp&) const = default;
};

using Snapshot = std::map<std::string, FileStamp>;

Snapshot snapshot(const std::string& root) {
    Snapshot files;
    for (auto& path : files_below(root)) {
        const fs::Status status = fs::status(path::join(root, path));
        files[std::move(path)] = {
            .size = status.size, .mtime = status.mtime, .mtime_nanoseconds = status.mtime_nanoseconds};
    }
    return files;
}

/// Notes the files that were added since `before`, and those of envpack's own that were changed or removed.
/// Bytecode that Python has written is left out.
void record_changes(const Snapshot& before, const Plan& plan, PrefixState& state, Strings& added) {
    const auto is_ours = [&](const std::string& path) {
        return plan.find(path) != nullptr || state.derived.contains(path);
    };
    const Snapshot now = snapshot(state.prefix);
    for (const auto& [path, stamp] : now) {
        const auto old = before.find(path);
        const bool was_added = old == before.end();
        const bool was_changed = !was_added && old->second != stamp && is_ours(path);
        if ((was_added || was_changed) && source_of_bytecode(path).empty()) {
            state.scripted.insert_or_assign(path, Fingerprint::of_path(path::join(state.prefix, path)));
            if (was_added) {
                added.push_back(path);
            }
        }
    }
    for (const auto& [path, stamp] : before) {
        if (!now.contains(path) && is_ours(path)) {
            state.scripted.insert_or_assign(path, Fingerprint::absent());
        }
    }
}

} // namespace

std::vector<const Package*> packages_with_scripts(const Index& index, const Plan& plan) {
    std::vector<const Package*> packages;
    for (const Package& package : index.packages) {
        if (package.kind == PackageKind::conda && plan.find(script_path(package)) != nullptr) {
            packages.push_back(&package);
        }
    }
    return packages;
}

void run_post_link(const std::vector<const Package*>& packages, const Plan& plan, PrefixState& state,
                   Strings& added) {
    const Snapshot before = snapshot(state.prefix);
    try {
        for (const Package* package : packages) {
            run_script(*package, state.activation());
        }
    } catch (...) {
        record_changes(before, plan, state, added);
        throw;
    }
    record_changes(before, plan, state, added);
}

void warn_of_skipped_scripts(const std::vector<const Package*>& packages) {
    for (const Package* package : packages) {
        report::warn(fmt::format("the post-link script of {} was not run", package->label()));
    }
}

} // namespace envpack
