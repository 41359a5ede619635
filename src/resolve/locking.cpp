#include "resolve/locking.hpp"

#include "base/fs.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
#include "manifest/user_text.hpp"
#include "package/metadata.hpp"
#include "resolve/advice.hpp"
#include "resolve/conda_solver.hpp"
#include "resolve/lock_inputs.hpp"
#include "resolve/pinned_layers.hpp"
#include "resolve/pip_solver.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::optional<Lock> read_lock(const Manifest& manifest, const LockOptions& options) {
    const std::string file = manifest.lock_file();
    if (!fs::exists(file)) {
        return std::nullopt;
    }
    const std::string text = read_user_text(file, 64 * mib);
    try {
        return decode_lock(text, file, manifest.target.subdir);
    } catch (const Error& error) {
        if (!is_lock_text(text)) {
            throw Error(Exit::usage, fmt::format("cannot use {} as the lock: envpack did not write it", file),
                        "move it away, or rename the manifest");
        }
        if (!options.upgrade || !options.upgrade->empty()) {
            throw Error(Exit::usage, error.what(),
                        "restore the lock, or make a new one with `envpack lock MANIFEST --upgrade`");
        }
        return std::nullopt;
    }
}

Lock without(Lock lock, const Strings& names) {
    Strings known;
    const auto forget = [&](auto& pins, const std::string& name) {
        return std::erase_if(pins, [&](const Artifact& pin) {
            return normal_name(known.emplace_back(pin.name)) == normal_name(name);
        });
    };
    for (const auto& name : names) {
        if (forget(lock.conda, name) > 0) {
            lock.requests.erase("conda");
        } else if (forget(lock.pip, name) + forget(lock.archives, name) == 0 && !has(known, name)) {
            throw Error(Exit::usage, fmt::format("cannot upgrade {}: the lock has no such package", name),
                        known.empty() ? "" : fmt::format("did you mean {}?", nearest(name, known)));
        }
    }
    return names.empty() ? Lock() : lock;
}

std::vector<CondaDistribution> provided_by(const std::vector<CondaPin>& pins, BuildContext& context) {
    PinnedLayers layers(context);
    std::vector<const CondaPin*> candidates;
    for (const CondaPin& pin : pins) {
        if (pin.name == "python" || has(pin.dependency_names(), "python") ||
            has(pin.dependency_names(), "python_abi")) {
            layers.add(*candidates.emplace_back(&pin));
        }
    }
    layers.make();
    std::map<std::string, CondaDistribution> by_name;
    for (const CondaPin* pin : candidates) {
        for (const Distribution& distribution : layers.of(*pin)->facts.distributions) {
            if (!distribution.name.empty() && distribution.version.find_first_of("0123456789") == 0) {
                by_name[distribution.name] = {distribution, pin->name};
            }
        }
    }
    std::vector<CondaDistribution> provided;
    for (auto& entry : by_name) {
        provided.push_back(std::move(entry.second));
    }
    return provided;
}

/// micromamba adds pip, with setuptools and the like, to any Python. Frozen lists pin other versions of
/// those. Hands them to the pip solve, and returns whether there were any.
bool hand_over_pip(const Manifest& manifest, Lock& lock, PipProblem& problem) {
    Strings roots;
    for (const MatchSpec& request : manifest.conda_packages) {
        roots.push_back(request.name);
    }
    std::vector<CondaPin> needed;
    for (const CondaPin* pin : closure(lock.conda, roots, has(roots, "pip") ? "" : "pip")) {
        needed.push_back(*pin);
    }
    std::sort(needed.begin(), needed.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
    std::erase_if(problem.provided, [&](const CondaDistribution& provided) {
        const bool spare = find_pin(needed, provided.package) == nullptr;
        append(problem.extra_packages, spare ? Strings{provided.distribution.name} : Strings());
        return spare;
    });
    lock.conda = std::move(needed);
    return !problem.extra_packages.empty();
}

void lock_pip(BuildContext& context, const PythonProvider& provide_python, const Lock& old, Lock& lock) {
    const Manifest& manifest = context.manifest;
    const CondaPin& python = *find_pin(lock.conda, "python");
    PipProblem problem{{python.version, python.build.ends_with('t'), manifest.target.glibc},
                       {},
                       provided_by(lock.conda, context),
                       {},
                       old.pip};
    problem.interpreter = provide_python(lock.conda);
    report::step("Resolving the pip packages for Python " + problem.target.python);
    try {
        lock.pip = solve_pip(manifest, context.sources(), context.cache, problem);
    } catch (const Error& error) {
        const auto comes_from = [&](const char* package) {
            return contains(error.what(), fmt::format("conda package {}.", package));
        };
        const bool spare_in_the_way =
            comes_from("pip") || comes_from("setuptools") || comes_from("wheel") || comes_from("packaging");
        if (!spare_in_the_way || !hand_over_pip(manifest, lock, problem)) {
            throw;
        }
        lock.pip = solve_pip(manifest, context.sources(), context.cache, problem);
    }
}

void lock_archives(BuildContext& context, const Lock& old, Lock& lock) {
    for (const ArchiveSpec& request : context.manifest.archives) {
        const Artifact* known = find_pin(old.archives, request.name);
        if (known != nullptr && still_fits(*known, request)) {
            lock.archives.push_back(*known);
            continue;
        }
        Sources& sources = context.sources();
        Artifact pin{request.name, "", url::file_name(request.locations.back()),
                     {},           0,  sources.hint_for(request.locations.back())};
        Download file = sources.wanted(pin);
        file.sha256 = request.sha256;
        file.mismatch_hint = "check the sha256 in the manifest against the publisher's";
        pin.sha256 = sources.downloader().fetch_all({file}, 1)[0];
        pin.size = fs::status(context.cache.download(pin.sha256)).size;
        lock.archives.push_back(std::move(pin));
    }
    std::sort(lock.archives.begin(), lock.archives.end(),
              [](const auto& a, const auto& b) { return a.name < b.name; });
}

Lock resolve(BuildContext& context, const PythonProvider& provide_python, const Lock& old,
             const LockInputs& requests) {
    const Manifest& manifest = context.manifest;
    const auto unchanged = [&](const char* kind) {
        return old.requests.contains(kind) && old.requests.at(kind) == requests.at(kind);
    };
    const auto is_solved = [&](const MatchSpec& request) {
        return find_pin(old.conda, request.name) != nullptr;
    };
    Lock lock{requests};
    if (!manifest.conda_packages.empty()) {
        const bool handed_over = find_pin(old.pip, "pip") != nullptr;
        lock.conda =
            unchanged("conda") && unchanged("target") && !handed_over &&
                    std::all_of(manifest.conda_packages.begin(), manifest.conda_packages.end(), is_solved)
                ? old.conda
                : solve_conda(manifest, context.sources(), context.cache, old.conda);
    }
    if (!manifest.pip.packages.empty()) {
        lock_pip(context, provide_python, old, lock);
    }
    lock_archives(context, old, lock);
    return lock;
}

Strings changes_between(const Lock& before, const Lock& now) {
    std::map<std::string, std::array<std::string, 2>> versions;
    for (const Lock* lock : {&before, &now}) {
        const size_t side = lock == &now ? 1 : 0;
        for (const CondaPin& pin : lock->conda) {
            versions[pin.name][side] = pin.version + " " + pin.build;
        }
        for (const PipPin& pin : lock->pip) {
            versions[pin.name][side] = pin.version.empty() ? pin.url : pin.version;
        }
        for (const Artifact& pin : lock->archives) {
            versions[pin.name][side] = pin.sha256.hex().substr(0, 12);
        }
    }
    Strings changes;
    for (const auto& [name, both] : versions) {
        if (both[0] != both[1]) {
            changes.push_back(both[0].empty()   ? fmt::format("+ {} {}", name, both[1])
                              : both[1].empty() ? fmt::format("- {} {}", name, both[0])
                                                : fmt::format("~ {} {} -> {}", name, both[0], both[1]));
        }
    }
    return changes;
}

} // namespace

LockResult ensure_lock(BuildContext& context, const LockOptions& options,
                       const PythonProvider& provide_python) {
    const Manifest& manifest = context.manifest;
    const std::string file = manifest.lock_file();
    const std::optional<Lock> old = read_lock(manifest, options);
    const LockInputs requests = lock_inputs_of(manifest);
    LockResult locked;
    if (old && !options.upgrade && is_current(*old, requests, manifest)) {
        locked.lock = *old;
    } else if (options.must_be_current) {
        throw Error(Exit::usage,
                    fmt::format("cannot use {} with --locked: {}", file,
                                old ? "it does not match the manifest" +
                                          indented(join(input_changes(old->requests, requests), "\n"))
                                    : "there is no such file"),
                    "run `envpack lock` on the manifest, or leave out --locked");
    } else {
        const Lock kept = old && options.upgrade ? without(*old, *options.upgrade) : old.value_or(Lock());
        locked.lock = resolve(context, provide_python, kept, requests);
        const std::string text = encode_lock(locked.lock, manifest.target.subdir);
        locked.written = try_read_file(file) != text;
        locked.changes = old ? changes_between(*old, locked.lock) : Strings();
        if (locked.written) {
            replace_file(file, text, Sync::yes);
        }
    }
    review_solution(manifest, locked.lock);
    return locked;
}

} // namespace envpack
