#include "rehearse/trial.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "compose/target_files.hpp"
#include "install/post_link.hpp"
#include "package/metadata.hpp"
#include "patchers/quote.hpp"
#include "rehearse/contents.hpp"
#include "selfcheck/environment.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t error_lines_kept = 5;
constexpr uint64_t slowest_install_rate = 10 * mib; ///< for each second
/// From this glibc on, the loader refuses a library that needs an executable stack.
constexpr std::string_view first_glibc_without_execstack = "2.41";

/// Loads the entry point of a package's command, unless that needs an extra. A package whose import is lazy
/// meets its dependencies only here.
constexpr std::string_view command_loader = R"(
import importlib.metadata, sys
command = sys.argv.pop()
for package in importlib.metadata.distributions(name=command):
    for entry in package.entry_points:
        if entry.group == "console_scripts" and entry.name == command and not entry.extras:
            entry.load()
)";
constexpr std::string_view first_python_with_metadata = "3.8";

SandboxOptions with_variables(SandboxOptions options, const Index& index) {
    options.variables["PYTHONUNBUFFERED"] = "1";
    if (compare_versions(index.target.glibc, first_glibc_without_execstack) < 0) {
        options.variables["GLIBC_TUNABLES"] = "glibc.rtld.execstack=2";
    }
    return options;
}

/// The audit has compared these with the target. Here they would be compared with the sandbox.
Strings allow_flags(AllowedRules allowed) {
    allowed.merge(rules_of_the_server());
    Strings flags;
    for (const auto& name : refusal_names()) {
        if (allowed.contains(*rule_named(name))) {
            append(flags, {"--allow", name});
        }
    }
    return flags;
}

/// The error in the installer's JSON, or else how it ended.
std::string installer_error(const ProcessResult& outcome) {
    const std::string message = string_at(member_of(parse_json_or_null(outcome.out), "error"), "message");
    return message.empty() ? "the installer " + outcome.summary(error_lines_kept) : message;
}

/// The modules in Python's traceback, innermost last.
Strings modules_in_traceback(std::string_view output) {
    Strings modules;
    for (const auto& line : words(output, "\n")) {
        const std::string_view file = before(after(line, "  File \""), "\"");
        const std::string_view in_package = below_site_packages(file);
        if (in_package != file) {
            const std::string module = replace_all(before(in_package, ".py"), "/", ".");
            modules.push_back(replace_all(module, ".__init__", ""));
        }
    }
    return modules;
}

/// From the name of the last exception on, or else the last lines.
std::string error_in_output(const ProcessResult& outcome) {
    const size_t traceback = outcome.err.rfind("Traceback (most recent call last):");
    if (traceback == std::string::npos || outcome.timed_out) {
        return outcome.summary(error_lines_kept);
    }
    Strings lines = words(after(outcome.err.substr(traceback), "\n"), "\n");
    const auto exception =
        std::ranges::find_if(lines, [](const auto& line) { return !line.starts_with(' '); });
    lines.erase(lines.begin(), exception);
    lines.resize(std::min(lines.size(), error_lines_kept));
    return lines.empty() ? outcome.ending() : join(lines, "\n");
}

Sought sought_by(const Trace& trace, std::string_view check) {
    const auto found = trace.find(check);
    return found == trace.end() ? Sought() : found->second;
}

bool is_requested_package(const Index& index, std::string_view name) {
    return std::ranges::any_of(index.packages, [&](const Package& package) {
        return package.requested && normal_name(package.name) == normal_name(name);
    });
}

bool has_failed_python(const Attempts& attempts) {
    return !attempts.empty() && attempts.front().result.name == "python" &&
           attempts.front().result.status == CheckStatus::fail;
}

bool has_failed_import(const Attempts& attempts, std::string_view module) {
    const std::string name = fmt::format("import.{}", module);
    return std::ranges::any_of(attempts, [&](const Attempt& attempt) {
        const bool is_its = attempt.result.name == name || attempt.result.name.starts_with(name + ".");
        return is_its && attempt.result.status == CheckStatus::fail;
    });
}

} // namespace

Guesses guesses_for(const Index& index, const Plan& plan) {
    Guesses guesses;
    if (index.checks.imports.empty()) {
        guesses.imports = requested_modules(index, plan);
        if (index.python && compare_versions(index.python->version, first_python_with_metadata) >= 0) {
            guesses.commands = requested_commands(index, plan);
        }
    }
    const std::string commands = join(index.checks.commands, "\n");
    for (const FirstUse& use : first_uses()) {
        // A command of the user's shows better how they use the package.
        const bool has_own_trial = contains(commands, use.module);
        if (is_requested_package(index, use.package) && has_top_level_module(index, plan, use.module) &&
            !has_own_trial) {
            guesses.first_uses.push_back(use);
        }
    }
    return guesses;
}

Trial::Trial(const Index& index, const Plan& plan, const SandboxOptions& options)
    : m_index(index), m_plan(plan), m_bundled(inventory_of(index, plan)),
      m_sandbox(with_variables(options, index)),
      m_installer(m_sandbox.show(require_offline_program(index.target.platform()))) {}

SandboxResult Trial::install_all(const Strings& bundles, const Strings& flags) const {
    SandboxResult installed;
    for (const auto& bundle : bundles) {
        SandboxJob job{.arguments = {m_installer, "install", bundle, "--prefix", m_sandbox.prefix()}};
        append(job.arguments, {"--update", "--no-check", "--no-sync", "--json"});
        append(job.arguments, flags);
        if (!has(flags, "--no-scripts") && !packages_with_scripts(m_index, m_plan).empty()) {
            // A script may wait for ever for what the sandbox lacks.
            job.timeout =
                CheckOptions().timeout + std::chrono::seconds(m_plan.total_size() / slowest_install_rate);
        }
        installed = m_sandbox.run(job);
        if (!installed.outcome.ok()) {
            return installed;
        }
    }
    if (std::ranges::binary_search(m_plan.folders, m_index.target.layout().carried_home())) {
        m_sandbox.run({.arguments = {m_installer, "link-home", "--prefix", m_sandbox.prefix()}});
    }
    return installed;
}

Attempt Trial::install(const std::vector<Strings>& bundles, const AllowedRules& allowed) {
    Strings first_files;
    for (const Strings& files : bundles) {
        first_files.push_back(m_sandbox.show(files.front()));
        for (const auto& file : files) {
            m_sandbox.show(file);
        }
    }
    report::step(fmt::format("Rehearsing: installing {}", human_size(m_plan.total_size())));
    Strings flags = allow_flags(allowed);
    const SandboxResult first = install_all(first_files, flags);
    Attempt attempt{.kind = AttemptKind::install,
                    .result = {.name = "install", .status = CheckStatus::pass},
                    .sought = sought_by(first.trace, "")};
    if (first.outcome.ok()) {
        attempt.result.detail = counted(m_plan.files.size(), "file");
        return tidied(attempt);
    }
    attempt.result.status = CheckStatus::fail;
    attempt.result.detail = installer_error(first.outcome);
    if (first.outcome.status == static_cast<int>(Exit::damaged)) {
        throw Error(Exit::damaged,
                    replace_all(attempt.result.detail, first_files.back(), bundles.back().front()),
                    "make or copy the bundle again");
    }
    flags.emplace_back("--no-scripts");
    if (packages_with_scripts(m_index, m_plan).empty() || !install_all(first_files, flags).outcome.ok()) {
        throw CannotRehearse("this machine cannot install it: " + tidied(attempt).result.detail,
                             "rehearse on a machine that suits the bundle, with room for it in "
                             "ENVPACK_CACHE_DIR; or add --no-rehearse");
    }
    return tidied(attempt);
}

Attempts Trial::check(const Guesses& guesses) const {
    SandboxJob job{.arguments = {m_installer, "check", "--prefix", m_sandbox.prefix(), "--json"}};
    for (const auto& module : guesses.imports) {
        append(job.arguments, {"--import", module});
    }
    const Strings& imports = guesses.imports.empty() ? m_index.checks.imports : guesses.imports;
    report::step("Rehearsing: running the self-check" +
                 (imports.empty() ? "" : ", with " + join_some(imports)));
    const SandboxResult checked = m_sandbox.run(job);
    const Json document = parse_json_or_null(checked.outcome.out);
    if (!member_of(document, "checks").is_array()) {
        throw CannotRehearse("the self-check gave no result: " + installer_error(checked.outcome),
                             "run the same command again, or add --no-rehearse");
    }
    Attempts attempts;
    for (const Json& entry : document.at("checks")) {
        Attempt attempt = attempt_from(entry);
        const std::string& name = attempt.result.name;
        const uint64_t number = parse_number(after(name, "command.")).value_or(0);
        if (name.starts_with("import.") && has(guesses.imports, after(name, "."))) {
            attempt.kind = AttemptKind::guess;
        } else if (name.starts_with("command.") && number >= 1 && number <= m_index.checks.commands.size()) {
            attempt.kind = AttemptKind::command;
            attempt.command = m_index.checks.commands[number - 1];
            attempt.result.detail = std::string(after(attempt.result.detail, attempt.command + ": "));
        }
        if (name.starts_with("import.") && has_failed_python(attempts)) {
            attempt.result.status = CheckStatus::skip; // Python's own failure has the cause
        }
        attempt.sought = sought_by(checked.trace, name);
        attempts.push_back(tidied(attempt));
    }
    if (!has_failed_python(attempts)) {
        add_uses(guesses, attempts);
    }
    return attempts;
}

void Trial::add_uses(const Guesses& guesses, Attempts& attempts) const {
    for (const FirstUse& use : guesses.first_uses) {
        if (has_failed_import(attempts, use.module)) {
            continue;
        }
        report::step(fmt::format("Rehearsing: a first use of {}", use.package));
        attempts.push_back(run_guess(fmt::format("use.{}", use.package), {"-c", std::string(use.code)}));
    }
    for (const auto& command : guesses.commands) {
        if (has_failed_import(attempts, replace_all(command, "-", "_"))) {
            continue;
        }
        report::step("Rehearsing: loading the command " + command);
        Attempt loaded = run_guess("load." + command, {"-c", std::string(command_loader), command});
        if (loaded.result.status == CheckStatus::pass) {
            // The work does not need what a command merely asks for, such as news of updates.
            loaded.sought = {};
        }
        attempts.push_back(loaded);
    }
}

Attempt Trial::run_guess(const std::string& name, const Strings& python_arguments) const {
    SandboxJob job{.arguments = {path::join(m_sandbox.prefix(), m_index.python->executable)},
                   .timeout = CheckOptions().timeout};
    append(job.arguments, python_arguments);
    return run_active({.kind = AttemptKind::guess, .result = {.name = name}}, job);
}

Attempt Trial::work(const Strings& command, const std::string& folder, const OutputWatcher& watcher) const {
    Strings quoted;
    for (const auto& word : command) {
        quoted.push_back(quote_sh_if_needed(word));
    }
    const Attempt attempt{
        .kind = AttemptKind::work, .result = {.name = "command"}, .command = join(quoted, " ")};
    report::step("Rehearsing: " + attempt.command);
    return run_active(attempt, {.arguments = command, .folder = folder, .watcher = watcher});
}

Attempt Trial::run_active(Attempt attempt, SandboxJob job) const {
    const std::string program = job.arguments.front();
    job.arguments.insert(job.arguments.begin(), {m_installer, "run", "--prefix", m_sandbox.prefix(), "--"});
    const SandboxResult done = m_sandbox.run(job);
    attempt.sought = sought_by(done.trace, "");
    attempt.result.status = CheckStatus::pass;
    if (!done.outcome.ok()) {
        attempt.result.status = CheckStatus::fail;
        attempt.result.detail = error_in_output(done.outcome);
        attempt.result.raised_in = modules_in_traceback(done.outcome.err);
        if (!contains(program, '/')) { // the installer is static, so the tracer cannot see it search
            add_unique(attempt.sought.programs, program);
        }
    }
    return tidied(attempt);
}

Attempt Trial::tidied(Attempt attempt) const {
    CheckResult& result = attempt.result;
    result.detail = replace_all(result.detail, m_sandbox.prefix(), shown_prefix);
    result.detail = replace_all(result.detail, m_sandbox.home(), "~");
    if (contains(result.hint, m_sandbox.prefix()) || contains(result.hint, m_installer)) {
        result.hint.clear();
    }
    std::erase_if(attempt.sought.programs, [&](const auto& name) {
        return m_bundled.has_program(name) || m_sandbox.has_program(name);
    });
    // Code often tries several names for one library, so one that is there in another version counts as
    // found, unless the error names it.
    std::erase_if(attempt.sought.libraries, [&](const std::string& name) {
        const bool has_kin = m_bundled.has_library(before(name, ".so")) || m_sandbox.has_library(name);
        return has_kin && !(result.status == CheckStatus::fail && contains(result.detail, name + ":"));
    });
    return attempt;
}

} // namespace envpack
