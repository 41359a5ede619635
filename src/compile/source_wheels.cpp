#include "compile/source_wheels.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/git.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url.hpp"
#include "manifest/project.hpp"
#include "resolve/solver.hpp"
#include "resolve/uv.hpp"

namespace envpack {
namespace {

/// The start of 2020. Build tools give a wheel's files this time, so that two builds agree.
constexpr const char* source_date_epoch = "1577836800";
constexpr size_t git_lines_shown = 5;
constexpr size_t build_lines_shown = 30;

void check_out(const PipPin& pin, Sources& sources, const std::string& folder) {
    Http& http = sources.http();
    const std::string location = sources.repository_of(pin);
    if (http.offline() && url::is_remote(location)) {
        throw Error(Exit::failure,
                    fmt::format("cannot clone {}: it is not in the cache", http.hide_secrets(pin.url)),
                    "run once without --offline");
    }
    fs::make_folders(folder);
    Variables environment = current_variables();
    configure_git(environment, http, {location});
    environment["ENVPACK_REMOTE"] = git_address(http, location); // which keeps it out of .git/config
    const auto git = [&](const Strings& arguments) {
        Command command{.arguments = {"git", "--config-env=remote.origin.url=ENVPACK_REMOTE"},
                        .environment = environment,
                        .folder = folder};
        append(command.arguments, arguments);
        const ProcessResult result = run_process(command);
        if (!result.ok()) {
            throw Error(Exit::failure,
                        fmt::format("cannot get commit {} of {}: git {}", pin.commit,
                                    http.hide_secrets(pin.url),
                                    http.hide_secrets(result.summary(git_lines_shown))),
                        std::string(git_hint));
        }
    };
    git({"init", "--quiet"});
    git({"fetch", "--quiet", "--tags", "origin", "+refs/*:refs/remotes/all/*"});
    git({"checkout", "--quiet", "--detach", pin.commit});
    git({"submodule", "update", "--quiet", "--init", "--recursive"});
}

/// Returns the path of a copy in `scratch`.
std::string get_sdist(const PipPin& pin, BuildContext& context, const fs::TempFolder& scratch) {
    if (!pin.subdirectory.empty()) {
        throw Error(Exit::usage,
                    fmt::format("cannot build {}: #subdirectory works for git URLs only", pin.file),
                    "unpack it, and give the folder");
    }
    Sources& sources = context.sources();
    const Digest digest = sources.downloader().fetch(sources.download_for(pin));
    std::string sdist = scratch / pin.file;
    copy_file(context.cache.download(digest), sdist);
    return sdist;
}

/// Puts the pin's source in `scratch`, and returns the path to hand to `uv build`.
std::string get_source(const PipPin& pin, BuildContext& context, const fs::TempFolder& scratch) {
    Sources& sources = context.sources();
    const std::string tree = scratch / "source";
    if (pin.source == PipSource::git) {
        check_out(pin, sources, tree);
    } else if (pin.source == PipSource::folder) {
        const std::string folder = sources.location_of(pin.url);
        if (copy_project(folder, context.manifest, tree) != pin.sha256) { // the wheel is cached by that hash
            throw changed_during_build(folder);
        }
    } else {
        return get_sdist(pin, context, scratch);
    }
    return path::join(tree, pin.subdirectory);
}

std::string build_failure_hint(const PipPin& pin) {
    if (pin.source == PipSource::folder) {
        return "see that `uv build` works for it; if it is only scripts and no package, set `package = "
               "false` under "
               "[tool.uv], or `package-mode = false` under [tool.poetry]";
    }
    return "install the compiler or headers that it lacks; or choose a version that has a wheel, or the "
           "conda package";
}

/// Returns the path of the wheel, which is in `scratch`.
std::string build_wheel(const PipPin& pin, BuildContext& context, const std::string& python,
                        const fs::TempFolder& scratch) {
    const std::string action = fmt::format("build a wheel for {} {}", pin.name, pin.version);
    if (python.empty()) {
        throw Error(Exit::failure,
                    fmt::format("cannot {}: this machine cannot run the target's Python", action),
                    "build on a machine whose glibc is at least the target's");
    }
    const std::string source = get_source(pin, context, scratch);
    const std::string output = scratch / "out";
    Command command = solver_command(
        "uv", {"build", "--wheel", "--no-sources", "--python", python, "--out-dir", output, source});
    command.folder = scratch.path();
    command.environment["SOURCE_DATE_EPOCH"] = source_date_epoch;
    try {
        Uv(context.sources(), context.cache, UploadTimes::if_known).run(action, command, "setuptools");
    } catch (const UvFailure& failure) {
        throw Error(Exit::failure,
                    fmt::format("cannot {}:{}", action,
                                indented(last_lines(failure.explanation(), build_lines_shown))),
                    build_failure_hint(pin));
    }
    for (const auto& name : fs::list(output)) {
        if (name.ends_with(".whl")) {
            return path::join(output, name);
        }
    }
    throw Error(Exit::failure, fmt::format("cannot {}: uv wrote none", action));
}

/// A wheel that was built here, and is among the cache's downloads. The cache has a note of it for each
/// source and ABI, which reads "SHA-256 FILE".
struct BuiltWheel {
    Digest sha256;
    std::string file;
};

/// "3.13", or "3.13t" for a free-threaded build.
std::string abi_of(const CondaPin& python) {
    std::string abi = major_minor(python.version);
    if (python.build.ends_with('t')) {
        abi += "t";
    }
    return abi;
}

/// Nothing unless there is such a note, and the wheel that it names is intact.
std::optional<BuiltWheel> find_built_wheel(const std::string& note, const Cache& cache) {
    const std::string text = try_read_file(note).value_or("");
    const std::optional<Digest> digest = Digest::from_hex(before(text, " "));
    if (!digest) {
        return std::nullopt;
    }
    const std::string cached = cache.download(*digest);
    if (!fs::exists(cached) || sha256_of_file(cached) != *digest) {
        return std::nullopt;
    }
    return BuiltWheel{.sha256 = *digest, .file = std::string(after(text, " "))};
}

BuiltWheel build_into_cache(const PipPin& pin, BuildContext& context, BuildPython& python,
                            const std::string& note) {
    const std::string which =
        pin.version.empty() ? "from " + url::redacted(context.sources().location_of(pin.url)) : pin.version;
    report::step(fmt::format("Building a wheel for {} {}", pin.name, which));
    const fs::TempFolder scratch(context.cache.folder("tmp"));
    const std::string& interpreter = python.program();
    const std::string wheel = build_wheel(pin, context, interpreter, scratch);

    BuiltWheel built{.sha256 = sha256_of_file(wheel), .file = std::string(path::name(wheel))};
    fs::rename(wheel, context.cache.download(built.sha256));
    replace_file(note, built.sha256.hex() + " " + built.file);
    return built;
}

} // namespace

PipPin wheel_for(const PipPin& pin, BuildContext& context, BuildPython& python) {
    if (pin.source == PipSource::wheel) {
        return pin;
    }
    const Cache& cache = context.cache;
    std::string note_name = fmt::format("{}-{}", pin.sha256.hex(), abi_of(python.pin()));
    if (!context.manifest.as_of.empty()) { // it decides the versions of the build's tools
        note_name += "-" + context.manifest.as_of;
    }
    const std::string note = path::join(cache.folder("wheels"), note_name);
    const FileLock lock = FileLock::hold(note + ".lock", "another build of " + pin.name);
    std::optional<BuiltWheel> built = find_built_wheel(note, cache);
    if (!built) {
        built = build_into_cache(pin, context, python, note);
    }
    const std::string cached = cache.download(built->sha256);
    fs::touch(note);
    fs::touch(cached);

    PipPin wheel;
    wheel.name = pin.name;
    wheel.version = pin.version;
    wheel.file = built->file;
    wheel.sha256 = built->sha256;
    wheel.size = fs::status(cached).size;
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
