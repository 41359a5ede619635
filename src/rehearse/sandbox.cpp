#include "rehearse/sandbox.hpp"

#include "base/embedded.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/path.hpp"
#include "compose/target_files.hpp"
#include "host/step.hpp"
#include "known/bare_server.hpp"
#include "rehearse/trace_format.hpp"
#include "resolve/solver.hpp"

#include <algorithm>

namespace envpack {
namespace {

static_assert(std::string_view(trace::label_variable) == check_variable);

/// The folder of the sandbox's own files, as its jobs see it.
constexpr std::string_view sandbox_folder = "/rehearsal";
constexpr std::string_view sandbox_host_name = "rehearsal";
constexpr std::string_view sandbox_user = "user";
constexpr std::string_view tracer_name = "libtracer.so";
constexpr uint64_t longest_trace = 16 * mib;
constexpr std::chrono::seconds bubblewrap_timeout(60);
constexpr std::chrono::seconds emulator_timeout(300);
constexpr std::string_view unconfined_hint =
    "or add --unconfined, which runs the packages' code on this machine as it is, or --no-rehearse";

/// envpack's own, and then the system's, which some systems alone allow to make a sandbox.
Strings bubblewrap_programs() {
    Strings programs;
    for (const auto& folders : {in_own_installation("libexec/envpack/bubblewrap/bin"), variable("PATH")}) {
        if (const std::optional<std::string> found = find_program("bwrap", folders)) {
            add_unique(programs, *found);
        }
    }
    return programs;
}

} // namespace

Sandbox::Sandbox(SandboxOptions options) : m_options(std::move(options)), m_folder(m_options.scratch) {
    for (const char* name : {"home", "opt", "tmp"}) {
        fs::make_folders(m_folder / name);
    }
    write_file(m_folder / "trace", "");
    write_file(m_folder / tracer_name, embedded_file(tracer_name), Executable::yes);
    if (m_options.platform == &native_platform()) {
        if (m_options.confined) {
            m_root = find_bare_root(m_options.extras);
            start_bubblewrap();
        }
    } else if (m_options.confined) {
        start_emulator();
    } else {
        throw CannotRehearse(
            fmt::format("it is for {}, which is emulated only in a sandbox", m_options.platform->subdir),
            "leave out --unconfined, or add --no-rehearse");
    }
}

void Sandbox::start_emulator() {
    const Platform& platform = *m_options.platform;
    m_emulator = find_emulator(platform, m_folder, inside(""));
    m_root = m_emulator.root;
    m_options.variables.insert(m_emulator.variables.begin(), m_emulator.variables.end());
    start_bubblewrap();
    if (!m_emulator.first_script.empty()) {
        run_words({"/bin/sh", "-c", m_emulator.first_script}, {.timeout = emulator_timeout});
    }
    const SandboxJob trial{.arguments = {show(require_offline_program(platform)), "--version"},
                           .timeout = emulator_timeout};
    ProcessResult tried = run(trial).outcome;
    if (!tried.ok() && !m_emulator.around_sandbox.empty()) {
        m_around_sandbox = m_emulator.around_sandbox;
        tried = run(trial).outcome;
    }
    if (!tried.ok()) {
        throw CannotRehearse(
            fmt::format("the emulator for {} does not work here, and {}", platform.subdir, tried.summary(1)),
            platform.is_windows()
                ? "see whether `wine cmd` starts, or add --no-rehearse"
                : "it needs Linux 6.7, or a QEMU that is registered with the kernel; or add --no-rehearse");
    }
}

std::string Sandbox::inside(std::string_view name) const {
    return path::join(m_options.confined ? std::string(sandbox_folder) : m_folder.path(), name);
}

void Sandbox::write_system_files() const {
    const fs::Permissions user = fs::status(m_folder.path()).permissions;
    write_file(m_folder / "etc/passwd",
               fmt::format("{}:x:{}:{}::{}:/bin/sh\n", sandbox_user, user.owner, user.group, inside("home")));
    write_file(m_folder / "etc/group", fmt::format("{}:x:{}:\n", sandbox_user, user.group));
    write_file(m_folder / "etc/hosts",
               fmt::format("127.0.0.1 localhost {}\n::1 localhost\n", sandbox_host_name));
    write_file(m_folder / "etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
    // Unlike LD_PRELOAD, this also reaches a program that is started with no variables.
    if (!m_options.platform->is_windows()) {
        write_file(m_folder / "etc/ld.so.preload", inside(tracer_name) + "\n");
    }
}

void Sandbox::start_bubblewrap() {
    const Strings candidates = bubblewrap_programs();
    if (candidates.empty()) {
        throw CannotRehearse("bubblewrap (bwrap) is not installed",
                             fmt::format("install the package bubblewrap; {}", unconfined_hint));
    }
    write_system_files();
    ProcessResult tried;
    for (const auto& candidate : candidates) {
        m_bubblewrap = candidate;
        tried = try_with({}, "ldconfig -X; true"); // Python's `find_library` reads the loader's cache
        m_is_ready = tried.ok();
        if (m_is_ready) {
            return;
        }
    }
    throw CannotRehearse(
        "bubblewrap cannot make a sandbox here, and " + tried.summary(1),
        fmt::format("allow user namespaces, which a container often forbids; {}", unconfined_hint));
}

Strings Sandbox::bubblewrap_words() const {
    Strings line = m_around_sandbox;
    append(line, {m_bubblewrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"});
    if (!m_around_sandbox.empty()) { // they have made this user root
        const fs::Permissions user = fs::status(m_folder.path()).permissions;
        append(line,
               {"--unshare-user", "--uid", std::to_string(user.owner), "--gid", std::to_string(user.group)});
    }
    append(line, {"--hostname", std::string(sandbox_host_name), "--dev", "/dev", "--proc", "/proc"});
    if (fs::is_folder("/proc/driver")) { // this machine's GPU is not the server's
        append(line, {"--tmpfs", "/proc/driver"});
    }
    // Nothing is mounted inside what a job may change, where it could leave a link that leads out.
    for (const char* name : {"home", "opt", "trace"}) {
        append(line, {"--bind", m_folder / name, inside(name)});
    }
    append(line, {"--ro-bind", m_folder / tracer_name, inside(tracer_name)});
    append(line, {m_is_ready ? "--ro-bind" : "--bind", m_folder / "etc", "/etc"});
    append(line, {"--bind", m_folder / "tmp", "/tmp", "--dir", "/var/tmp"});
    append(line, {"--dir", std::string(bare_server::program_folder), "--dir",
                  std::string(bare_server::library_folder)});
    for (const auto& [place, target] : m_root.links) {
        append(line, {"--symlink", target, place});
    }
    for (const auto& [place, source] : m_root.mounts) {
        append(line, {"--ro-bind", source, place});
    }
    return line;
}

ProcessResult Sandbox::try_with(const Strings& more, const std::string& script) const {
    Command command{.arguments = bubblewrap_words(),
                    .environment = {{"PATH", std::string(bare_server::program_folder)}}};
    append(command.arguments, more);
    append(command.arguments, {"--", "/bin/sh", "-c", script});
    return run_step(command, bubblewrap_timeout).outcome;
}

/// The folder keeps its path, unless the sandbox needs that itself.
Strings Sandbox::words_for_folder(const std::string& folder) const {
    if (folder.empty()) {
        return {"--chdir", inside("home")};
    }
    const Strings taken{"/dev", "/proc", "/etc", std::string(sandbox_folder)};
    const bool is_taken =
        has({"/tmp", "/var", "/var/tmp"}, folder) || m_root.uses(folder) ||
        std::ranges::any_of(taken, [&](const auto& own) { return path::within(folder, own); });
    const std::string place = is_taken ? inside("work") : folder;
    // Writes seem to succeed in an overlay, which needs bubblewrap 0.11, Linux 5.11 and no mount below it.
    Strings overlay{"--overlay-src", folder, "--tmp-overlay", place, "--chdir", place};
    if (try_with(overlay, "true").ok()) {
        return overlay;
    }
    return {"--ro-bind", folder, place, "--chdir", place};
}

std::string Sandbox::show(const std::string& file) {
    if (!m_options.confined) {
        return file;
    }
    // The parts of a split bundle are found beside one another.
    const std::string folder(path::parent(file));
    const std::string place = inside(fmt::format("media/{}", sha256(folder).hex()));
    m_root.mounts.emplace(path::join(place, path::name(file)), file);
    return (m_options.platform->is_windows() ? "Z:" : "") + path::join(place, path::name(file));
}

bool Sandbox::has_program(const std::string& name) const {
    if (!m_options.confined) {
        return find_program(name, join(bare_server::usual_program_folders(), ":")).has_value();
    }
    return m_root.mounts.contains(path::join(bare_server::program_folder, name));
}

bool Sandbox::has_library(std::string_view name) const {
    return std::ranges::any_of(m_root.mounts, [&](const auto& mount) {
        const std::string_view file = path::name(mount.first);
        return contains(file, ".so") && before(file, ".so") == before(name, ".so");
    });
}

SandboxResult Sandbox::run(const SandboxJob& job) const {
    Strings arguments = m_emulator.around_job;
    append(arguments, job.arguments);
    return run_words(arguments, job);
}

SandboxResult Sandbox::run_words(const Strings& arguments, const SandboxJob& job) const {
    const File trace = File::edit(m_folder / "trace");
    trace.truncate(0);

    Command command{.environment = m_options.variables, .timeout = job.timeout, .watcher = job.watcher};
    command.environment["HOME"] = inside("home");
    command.environment["USER"] = sandbox_user;
    command.environment["LOGNAME"] = sandbox_user;
    const File tracer = File::open(m_folder / tracer_name);
    if (m_options.confined) {
        command.environment["PATH"] = bare_server::program_folder;
        command.arguments = bubblewrap_words();
        append(command.arguments, words_for_folder(job.folder));
        command.arguments.emplace_back("--");
    } else {
        command.environment["PATH"] = join(bare_server::usual_program_folders(), ":");
        command.environment["TMPDIR"] = m_folder / "tmp";
        command.environment[trace::file_variable] = trace.path();
        // The cache's path may have a blank or a colon, which LD_PRELOAD cannot hold.
        command.environment["LD_PRELOAD"] =
            fmt::format("{}/fd/{}", fs::real_path("/proc/self"), tracer.descriptor());
        command.folder = job.folder.empty() ? inside("home") : job.folder;
    }
    append(command.arguments, arguments);
    const ProcessResult outcome = run_process(command);
    return {.outcome = outcome, .trace = parse_trace(trace.slice(0, std::min(trace.size(), longest_trace)))};
}

} // namespace envpack
