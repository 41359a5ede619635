#include "compile/source_wheels.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
#include "manifest/project.hpp"
#include "resolve/solver.hpp"
#include "resolve/uv.hpp"

namespace envpack {
namespace {

void check_out(const PipPin& pin, Sources& sources, const std::string& folder) {
    Http& http = sources.http();
    const std::string location = sources.location_of(pin.url);
    if (http.offline() && url::is_remote(location)) {
        throw Error(Exit::failure, fmt::format("cannot clone {}: it is not in the cache", pin.url),
                    "run once without --offline");
    }
    fs::make_folders(folder);
    Command git{{}, current_variables(), folder};
    http.configure(git.environment);
    std::erase_if(git.environment, [](const auto& entry) {
        return has({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, entry.first);
    });
    // The address may hold a password, so it is neither on the command line nor in .git/config.
    git.environment.insert({{"GIT_TERMINAL_PROMPT", "0"}, {"ENVPACK_REMOTE", http.for_solver(location)}});
    for (const Strings& arguments : {Strings{"init", "--quiet"},
                                     {"fetch", "--quiet", "--tags", "origin", "+refs/*:refs/remotes/all/*"},
                                     {"checkout", "--quiet", "--detach", pin.commit},
                                     {"submodule", "update", "--quiet", "--init", "--recursive"}}) {
        git.arguments = {"git", "--config-env=remote.origin.url=ENVPACK_REMOTE"};
        append(git.arguments, arguments);
        if (const ProcessResult outcome = run_process(git); !outcome.ok()) {
            throw Error(Exit::failure,
                        fmt::format("cannot get commit {} of {}: git {}", pin.commit, pin.url,
                                    http.hide_secrets(outcome.summary(5))),
                        "check that `git clone` works for it here, with git 2.31 or later");
        }
    }
}

/// Returns what to hand to `uv build`.
std::string get_source(const PipPin& pin, BuildContext& context, const fs::TempFolder& folder) {
    Sources& sources = context.sources();
    if (pin.source == PipSource::git) {
        check_out(pin, sources, folder / "source");
    } else if (pin.source == PipSource::folder) {
        copy_project(sources.location_of(pin.url), context.manifest, folder / "source");
    } else if (pin.subdirectory.empty()) {
        copy_file(context.cache.download(sources.downloader().fetch(sources.wanted(pin))), folder / pin.file);
        return folder / pin.file;
    } else {
        throw Error(Exit::usage,
                    fmt::format("cannot build {}: #subdirectory works for git URLs only", pin.file),
                    "unpack it, and give the folder");
    }
    return path::join(folder / "source", pin.subdirectory);
}

/// Returns the wheel's name in `folder`'s "out".
std::string build(const PipPin& pin, BuildContext& context, const std::string& python,
                  const fs::TempFolder& folder) {
    const std::string action = fmt::format("build a wheel for {} {}", pin.name, pin.version);
    if (python.empty()) {
        throw Error(Exit::failure,
                    fmt::format("cannot {}: this machine cannot run the target's Python", action),
                    "build on a machine whose glibc is at least the target's");
    }
    Command command = solver_command("uv", {"build", "--wheel", "--no-sources", "--python", python,
                                            "--out-dir", folder / "out", get_source(pin, context, folder)});
    command.folder = folder.path();
    command.environment["SOURCE_DATE_EPOCH"] = "1577836800";
    try {
        Uv(context.sources(), context.cache).run(action, command, "setuptools");
    } catch (const UvFailure& failure) {
        throw Error(Exit::failure,
                    fmt::format("cannot {}:{}", action, indented(last_lines(failure.what(), 30))),
                    "install the compiler or headers that it lacks; or choose a version that has a wheel, or "
                    "the conda package");
    }
    for (const auto& name : fs::list(folder / "out")) {
        if (name.ends_with(".whl")) {
            return name;
        }
    }
    throw Error(Exit::failure, fmt::format("cannot {}: uv wrote none", action));
}

} // namespace

PipPin wheel_for(const PipPin& pin, BuildContext& context, BuildPython& python) {
    if (pin.source == PipSource::wheel) {
        return pin;
    }
    const Cache& cache = context.cache;
    const std::string abi =
        major_minor(python.pin().version) + (python.pin().build.ends_with('t') ? "t" : "");
    const std::string note = path::join(cache.folder("wheels"), fmt::format("{}-{}", pin.sha256.hex(), abi));
    const FileLock lock = FileLock::hold(note + ".lock", "another build of " + pin.name);
    const std::string text = try_read_file(note).value_or(""); // "SHA-256 NAME"
    PipPin wheel{{pin.name, pin.version, std::string(after(text, " ")),
                  Digest::from_hex(before(text, " ")).value_or(Digest())}};
    if (const std::string file = cache.download(wheel.sha256);
        !fs::exists(file) || sha256_of_file(file) != wheel.sha256) {
        report::step(fmt::format("Building a wheel for {} {}", pin.name,
                                 pin.version.empty() ? "from " + pin.url : pin.version));
        const fs::TempFolder folder(cache.folder("tmp"));
        wheel.file = build(pin, context, python.program(), folder);
        wheel.sha256 = sha256_of_file(folder / ("out/" + wheel.file));
        fs::rename(folder / ("out/" + wheel.file), cache.download(wheel.sha256));
        replace_file(note, wheel.sha256.hex() + " " + wheel.file);
    }
    fs::touch(note);
    fs::touch(cache.download(wheel.sha256));
    wheel.size = fs::status(cache.download(wheel.sha256)).size;
    return wheel;
}

std::vector<PipPin> wheels_for(const Lock& lock, BuildContext& context, BuildPython& python) {
    std::vector<PipPin> wheels;
    for (const PipPin& pin : lock.pip) {
        wheels.push_back(wheel_for(pin, context, python));
    }
    return wheels;
}

} // namespace envpack
