#include "install/post_link.hpp"

#include "activate/activated.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "prefix/installation.hpp"

namespace envpack {
namespace {

std::string script_path(const Package& package) {
    return fmt::format("bin/.{}-post-link.sh", package.name);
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

namespace {

void run_script(const Package& package, const Activation& activation) {
    const std::string& prefix = activation.prefix;
    report::step("Running the post-link script of " + package.label());
    Command command = activated(activation, {find_shell(activated(activation, {}).environment),
                                             path::join(prefix, script_path(package))});
    command.folder = path::join(prefix, "bin");
    command.timeout = std::chrono::hours(1);
    command.environment["PREFIX"] = prefix;
    command.environment["ROOT_PREFIX"] = prefix;
    command.environment["PKG_NAME"] = package.name;
    command.environment["PKG_VERSION"] = package.version;
    const Json build_number = member_of(Json::parse(package.conda_record), "build_number");
    command.environment["PKG_BUILDNUM"] = build_number.is_number() ? dump_json(build_number) : "0";
    const ProcessResult outcome = run_process(command);

    const std::string messages = path::join(prefix, ".messages.txt");
    if (const auto text = try_read_file(messages)) {
        report::step(fmt::format("{} says:{}", package.name, indented(*text)));
        fs::remove_tree(messages);
    }
    if (!outcome.ok()) {
        throw Error(Exit::failure,
                    fmt::format("cannot install {} at {}: its script {} {}", package.label(), prefix,
                                script_path(package), outcome.summary()),
                    "such scripts may want the network; --no-scripts installs without them");
    }
}

using Snapshot = std::map<std::string, std::array<int64_t, 3>>;

Snapshot snapshot(const std::string& root) {
    Snapshot files;
    for (auto& path : files_below(root)) {
        const fs::Status status = fs::status(path::join(root, path));
        files[std::move(path)] = {static_cast<int64_t>(status.size), status.mtime, status.mtime_nanoseconds};
    }
    return files;
}

void record_changes(Snapshot before, const Plan& plan, PrefixState& state, Strings& added) {
    const auto is_ours = [&](const std::string& path) {
        return plan.find(path) != nullptr || state.derived.contains(path);
    };
    for (const auto& [path, stamp] : snapshot(state.prefix)) {
        const auto old = before.extract(path);
        if ((!old || (old.mapped() != stamp && is_ours(path))) && source_of_bytecode(path).empty()) {
            state.scripted[path] = fingerprint(path::join(state.prefix, path));
            append(added, old ? Strings() : Strings{path});
        }
    }
    for (const auto& removed : before) {
        if (is_ours(removed.first)) {
            state.scripted[removed.first] = "";
        }
    }
}

} // namespace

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
