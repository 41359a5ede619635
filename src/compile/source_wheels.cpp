#include "compile/source_wheels.hpp"

#include "base/path.hpp"
#include "base/report.hpp"
#include "compile/source_job.hpp"
#include "resolve/native_source.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Marks a source as being built, for as long as it lives.
class UnderWay {
public:
    UnderWay(SourceContext& context, const PipPin& source) : m_sources(context.under_way) {
        if (std::ranges::count(m_sources, source.sha256) > 0) {
            throw BuildFailed(
                Exit::failure,
                fmt::format("cannot build a wheel for {}: its build requirements need it", source.name),
                fmt::format("add a version of {} that has a wheel to pip.build.packages", source.name));
        }
        m_sources.push_back(source.sha256);
    }
    UnderWay(const UnderWay&) = delete;
    UnderWay& operator=(const UnderWay&) = delete;
    ~UnderWay() { m_sources.pop_back(); }

private:
    std::vector<Digest>& m_sources;
};

/// For another platform, the sources are built with this machine's Python, and with only what is pure Python.
Lock lock_for_builder(const Lock& lock) {
    Lock own{.inputs = lock.inputs, .conda = lock.builder_python, .pip = lock.pip, .builds = lock.builds};
    std::erase_if(own.pip, [](const PipPin& pin) {
        return pin.source == PipSource::wheel && !pin.file.ends_with("-none-any.whl");
    });
    return own;
}

/// Runs the jobs of one lock, each of which may ask for the wheels of others.
class SourceBuilder {
public:
    SourceBuilder(BuildContext& context, Lock& lock, BuildPython& python, PlanKeeper keep_plan)
        : m_targets_lock(lock), m_builders_lock(lock_for_builder(lock)),
          m_lock(context.manifest.target.is_native() ? lock : m_builders_lock),
          m_keep_plan(std::move(keep_plan)), m_context{.build = context.for_builder(),
                                                       .lock = m_lock,
                                                       .python = python,
                                                       .environment =
                                                           LockedEnvironment(context.for_builder(), m_lock),
                                                       .solver = CondaSolver(context.for_builder()),
                                                       .wheel_of = [this](const PipPin& source) {
                                                           return wheel(source);
                                                       }} {
        if (!context.manifest.target.is_native()) {
            m_context.cannot_compile = [&](const PipPin& source) {
                return cannot_compile_for_target(context, lock, source);
            };
        }
    }

    BuiltWheel wheel(const PipPin& source) {
        const std::string key = source.sha256.hex();
        if (m_context.under_way.empty()) { // what failed for lack of another source may succeed now
            m_context.failures.clear();
        }
        if (m_context.failures.contains(key)) {
            throw BuildFailed(m_context.failures.at(key));
        }
        if (m_wheels.contains(key)) {
            return m_wheels.at(key);
        }
        // Only the outermost build waits for another process, so that no two can wait for each other.
        std::optional<FileLock> lock;
        if (m_context.under_way.empty()) {
            lock.emplace(FileLock::hold(path::join(m_context.build.cache.folder("wheels"), key + ".lock"),
                                        "another build of " + source.name));
        }
        try {
            const UnderWay under_way(m_context, source);
            return m_wheels[key] = job_for(source).wheel();
        } catch (const BuildFailed& failure) {
            m_context.failures.emplace(key, failure);
            throw;
        }
    }

    void plan(const PipPin& source) {
        m_context.failures.clear();
        const UnderWay under_way(m_context, source);
        job_for(source).make_plan();
    }

    SourceMetadata metadata(const PipPin& source) {
        const UnderWay under_way(m_context, source);
        return job_for(source).metadata();
    }

    /// Adds those that `built` needs to `libraries`.
    void add_libraries(const BuiltWheel& built, const PipPin& source, std::vector<CondaPin>& libraries) {
        Strings packages;
        for (const auto& [soname, package] : built.libraries) {
            if (!m_context.environment.has_library(soname)) {
                packages.push_back(package);
            }
        }
        for (const BuildPlan& plan : m_lock.builds) {
            if (plan.name != source.name || plan.version != source.version) {
                continue;
            }
            for (const CondaPin* pin : closure(plan.conda, packages)) {
                if (find_pin(m_lock.conda, pin->name) == nullptr &&
                    find_pin(libraries, pin->name) == nullptr) {
                    report::step(
                        fmt::format("Adding {} {}, which {} or one of its libraries needs at run time",
                                    pin->name, pin->version, source.name));
                    libraries.push_back(*pin);
                }
            }
        }
    }

private:
    SourceJob job_for(const PipPin& source) {
        return {m_context, source, [this](const BuildPlan& plan) { take_plan(plan); }};
    }

    void take_plan(const BuildPlan& plan) {
        const std::string& subdir = m_context.build.manifest.target.subdir;
        const std::string before = encode_lock(m_lock, subdir);
        std::erase_if(m_lock.builds, [&](const BuildPlan& other) {
            return other.name == plan.name && other.version == plan.version;
        });
        m_lock.builds.push_back(plan);
        std::ranges::sort(m_lock.builds, {},
                          [](const BuildPlan& one) { return one.name + " " + one.version; });
        if (m_context.under_way.size() == 1) { // until then, no plan may name the build requirement
            m_lock.drop_unused_builds();
        }
        if (encode_lock(m_lock, subdir) != before) {
            m_targets_lock.builds = m_lock.builds;
            m_keep_plan(plan);
        }
    }

    Lock& m_targets_lock;
    Lock m_builders_lock;
    Lock& m_lock; ///< one of those two
    PlanKeeper m_keep_plan;
    SourceContext m_context;
    std::map<std::string, BuiltWheel> m_wheels; ///< by the source's hash
};

} // namespace

Wheels make_wheels(BuildContext& context, Lock& lock, BuildPython& python, const PlanKeeper& keep_plan) {
    SourceBuilder builder(context, lock, python, keep_plan);
    Wheels made;
    for (const PipPin& pin : lock.pip) {
        if (pin.source == PipSource::wheel) {
            made.wheels.push_back(pin);
        } else {
            const BuiltWheel built = builder.wheel(pin);
            made.wheels.push_back(built.pin);
            builder.add_libraries(built, pin, made.libraries);
        }
    }
    return made;
}

void plan_builds(BuildContext& context, Lock& lock, const PlanKeeper& keep_plan) {
    BuildPython python(context, lock);
    SourceBuilder builder(context, lock, python, keep_plan);
    for (const PipPin& pin : lock.pip) {
        if (pin.source == PipSource::wheel) {
            continue;
        }
        try {
            builder.plan(pin);
        } catch (const Error& error) {
            if (error.code() != Exit::failure) {
                throw;
            }
            report::warn(
                fmt::format("the lock does not pin the tools that build {}: {}", pin.name, error.what()),
                error.hint());
        }
    }
}

SourceHelp source_help(BuildContext& context) {
    SourceHelp help;
    help.python = [&context](const Lock& lock) { return BuildPython(context, lock).program(); };
    help.metadata = [&context](const PipPin& source, Lock lock) {
        BuildPython python(context, lock);
        return SourceBuilder(context, lock, python, [](const BuildPlan&) {}).metadata(source);
    };
    help.recorded_requirements = [&context](const PipPin& source) {
        return SourceTree(source, context).recorded_requirements();
    };
    return help;
}

} // namespace envpack
