#include "compile/source_job.hpp"

#include "base/path.hpp"
#include "base/report.hpp"
#include "compile/build_failure.hpp"
#include "compile/build_messages.hpp"
#include "known/build_tools.hpp"
#include "known/frameworks.hpp"
#include "known/packages.hpp"
#include "package/metadata.hpp"

#include <algorithm>
#include <utility>

namespace envpack {
namespace {

/// "python3.13", or "python3.13t" for a free-threaded build.
std::string folder_of_python(const CondaPin& python) {
    return fmt::format("python{}{}", major_minor(python.version), python.build.ends_with('t') ? "t" : "");
}

/// A guess, for which no wheel must be downloaded.
bool seems_to_have_module(const Lock& lock, const std::string& module) {
    const Framework* framework = find_framework(module);
    const auto is_it = [&](const Artifact& pin) {
        return pin.name == module || (framework != nullptr && framework->has_build_named(pin.name));
    };
    return std::ranges::any_of(lock.pip, is_it) || std::ranges::any_of(lock.conda, is_it);
}

} // namespace

SourceJob::SourceJob(SourceContext& context, const PipPin& source, PlanTaker take_plan)
    : m_context(context), m_source(source), m_take_plan(std::move(take_plan)), m_plan(context, source) {}

BuildLog& SourceJob::log() {
    if (!m_log) {
        m_log.emplace(m_context.build.cache, m_source, m_plan.title());
    }
    return *m_log;
}

bool SourceJob::can_build_alone() {
    const bool names_prefix =
        std::ranges::any_of(m_context.build.manifest.pip.build.variables,
                            [](const auto& entry) { return contains(entry.second, "{prefix}"); });
    const bool needs_little = std::ranges::all_of(m_plan.plan().locked, [&](const std::string& name) {
        const PipPin* pin = find_pin(m_context.lock.pip, name);
        return pin == nullptr ? comes_with_python(name) : pin->file.ends_with("-none-any.whl");
    });
    return m_plan.plan().needs.empty() && needs_little && !names_prefix;
}

BuildSetting SourceJob::setting() {
    const Lock& lock = m_context.lock;
    const BuildPlan& plan = m_plan.plan();
    BuildSetting setting{.package = m_source.name,
                         .site_packages =
                             native_layout().site_packages(folder_of_python(m_context.python.pin()))};
    if (m_scope == Scope::environment) {
        Strings sources = m_other_sources;
        append(sources, plan.locked);
        setting.wheels = m_context.wheels_of_sources(sources);
        setting.prefix = m_context.environment.prefix();
    } else {
        Strings roots{"python"};
        for (const auto& name : plan.locked) {
            if (const PipPin* wheel = find_pin(lock.pip, name)) {
                setting.wheels.push_back(*wheel);
            } else {
                roots.push_back(m_context.environment.pin_of_distribution(name).name);
            }
        }
        const std::string_view unwanted = has(roots, "pip") ? "" : "pip";
        setting.prefix = cached_prefix(m_context.build, "base", closure(lock.conda, roots, unwanted));
    }
    for (const PipPin& pin : plan.pip) {
        std::erase_if(setting.wheels, [&](const PipPin& other) { return other.name == pin.name; });
        setting.wheels.push_back(pin.source == PipSource::wheel ? pin : m_context.wheel_of(pin).pin);
    }
    Sources& sources = m_context.build.sources();
    std::vector<Download> downloads;
    for (const PipPin& wheel : setting.wheels) {
        downloads.push_back(sources.download_for(wheel));
    }
    sources.downloader().fetch_all(downloads, m_context.build.workers.count());
    return setting;
}

BackendRun SourceJob::run_once(Hook hook) {
    if (!can_build_alone()) {
        m_scope = Scope::environment;
    }
    m_folder.reset();
    m_setting = setting();
    const std::string cuda = m_plan.cuda();
    m_setting.force_build_variables = m_plan.tree().signs().force_build_variables;
    m_setting.forces_cuda = !cuda.empty() && m_plan.knows_gpus() && cuda == m_context.environment.cuda();
    m_toolchain.emplace(m_context.build, m_plan.plan(), cuda);
    if (m_toolchain->compilers() == Compilers::builders && !std::exchange(m_has_warned, true)) {
        warn_of_builders_compilers(m_plan, m_context.build.manifest);
    }
    m_folder.emplace(m_context.build, m_setting, *m_toolchain);
    return log().run(hook, m_plan.tree(), *m_folder, m_context.build.sources().http());
}

bool SourceJob::environment_has_any(const Strings& names) {
    const BuildPlan& plan = m_plan.plan();
    Strings absent = names;
    std::erase_if(absent, [&](const std::string& name) {
        return name == m_source.name || name == "python" || has(plan.locked, name) ||
               find_pin(plan.pip, name) != nullptr;
    });
    const bool seems_to = std::ranges::any_of(
        absent, [&](const std::string& name) { return seems_to_have_module(m_context.lock, name); });
    return seems_to || (!m_is_only_planning && !m_context.environment.providers_of(absent).empty());
}

// Only its wheel would tell for certain which modules and headers a source has, and that may take hours.
bool SourceJob::add_other_sources(const BackendRun& run) {
    const std::string missing = run.ok ? "" : explain_build_failure(run.output).missing;
    const size_t known = m_other_sources.size();
    for (const PipPin* other : m_context.other_sources()) {
        if (has(m_other_sources, other->name)) {
            continue;
        }
        if (has(run.lookups.sought, other->name) ||
            (!missing.empty() && SourceTree(*other, m_context.build).may_provide(missing))) {
            m_other_sources.push_back(other->name);
        }
    }
    return m_other_sources.size() > known;
}

bool SourceJob::give_more(const BackendRun& run, Hook hook) {
    if (is_for_another_platform()) {
        if (!run.called_stand_ins.empty()) {
            return false;
        }
    } else if (m_plan.add_called_tools(run, hook)) {
        return true;
    }
    if (m_scope == Scope::environment) {
        return add_other_sources(run);
    }
    if (!run.ok || environment_has_any(run.lookups.missed)) {
        m_scope = Scope::environment;
        return true;
    }
    return false;
}

bool SourceJob::is_for_another_platform() const {
    // What only a build requires runs on this machine.
    const PipPin* shipped = find_pin(m_context.lock.pip, m_source.name);
    return m_context.cannot_compile &&
           (m_context.under_way.size() == 1 || (shipped != nullptr && shipped->sha256 == m_source.sha256));
}

// A wheel for one platform that needed no compiler has packed this machine's binaries.
void SourceJob::require_pure_wheel(const BackendRun& run) {
    if (!run.called_stand_ins.empty()) {
        report::warn(
            fmt::format("{} is built without its optional native code, which envpack compiles only for {}",
                        m_plan.title(), native_platform().subdir),
            "it may be slower; a wheel or a conda package of it would have that code");
    } else if (!string_at(run.answer, "wheel").ends_with("-any.whl")) {
        throw m_context.cannot_compile(m_source);
    }
}

void SourceJob::fail(const BackendRun& run) {
    if (is_for_another_platform() &&
        (!run.called_stand_ins.empty() || m_plan.tree().signs().has_native_code)) {
        throw m_context.cannot_compile(m_source);
    }
    for (const PipPin* other : m_context.other_sources()) {
        const bool is_needed = has(m_other_sources, other->name) || has(m_plan.plan().locked, other->name);
        if (is_needed && m_context.failures.contains(other->sha256.hex())) {
            throw BuildFailed(m_context.failures.at(other->sha256.hex()));
        }
    }
    const Strings folders{*m_folder / "source", m_folder->virtual_environment(), m_setting.prefix};
    throw failure_of(m_source, m_plan, run, folders, log().path());
}

BackendRun SourceJob::ask(Hook hook) {
    BackendRun run = run_once(hook);
    while (give_more(run, hook)) {
        run = run_once(hook);
    }
    if (!run.ok) {
        fail(run);
    }
    return run;
}

void SourceJob::settle_requirements() {
    if (m_context.python.program().empty()) {
        throw Error(Exit::failure,
                    fmt::format("cannot {}: this machine cannot run the target's Python", m_plan.action()),
                    "build on a machine whose glibc is at least the target's");
    }
    m_plan.require(m_plan.tree().build_system().requirements);
    m_plan.require(strings_at(ask(Hook::requirements).answer, "requirements"));
}

SourceMetadata SourceJob::metadata() {
    report::step(fmt::format("Asking {} what it requires, with the other packages in place", m_plan.title()));
    m_is_only_planning = true;
    settle_requirements();
    const Json answer = ask(Hook::metadata).answer;
    return {.name = normal_name(string_at(answer, "name")),
            .version = string_at(answer, "version"),
            .requirements = strings_at(answer, "requirements"),
            .extras = strings_at(answer, "extras")};
}

std::optional<BuiltWheel> SourceJob::find_in_cache() {
    const Cache& cache = m_context.build.cache;
    const Toolchain toolchain(m_context.build, m_plan.plan(),
                              m_plan.needs(build_tools::cuda) ? m_plan.cuda() : "");
    const WheelKeys keys(m_context, m_source, m_plan.plan(), toolchain);
    for (const Scope scope : {Scope::alone, Scope::environment}) {
        const std::optional<Trace> trace = find_trace(cache, keys.of_trace(scope));
        if (!trace || (scope == Scope::alone && environment_has_any(trace->names))) {
            continue;
        }
        if (std::optional<BuiltWheel> built = find_wheel(cache, keys.of_wheel(scope, *trace), m_source)) {
            return built;
        }
    }
    return std::nullopt;
}

BuiltWheel SourceJob::keep(const BackendRun& run) {
    const Cache& cache = m_context.build.cache;
    const std::string file = path::join(*m_folder / "output", path::name(string_at(run.answer, "wheel")));
    BuildPlaces places{.site_packages = m_setting.site_packages};
    for (const auto& prefix : {m_folder->virtual_environment(), m_setting.prefix, m_toolchain->prefix()}) {
        if (!prefix.empty()) {
            add_unique(places.prefixes, prefix);
            add_unique(places.prefixes, fs::real_path(prefix));
        }
    }
    places.others = {m_folder->path(), fs::real_path(m_folder->path()), cache.folder("")};
    const RelocatedWheel relocated = relocate_wheel(file, places);
    warn_of_doubts(m_plan, relocated, run, log().path());
    const WheelKeys keys(m_context, m_source, m_plan.plan(), *m_toolchain);
    const Trace trace{.names = m_scope == Scope::alone ? run.lookups.missed : run.lookups.sought,
                      .variables = run.lookups.variables,
                      .sources = m_other_sources};
    BuiltWheel built = keep_wheel(cache, keys.of_wheel(m_scope, trace), m_source, file,
                                  m_toolchain->packages_of_libraries(relocated.needed_libraries));
    keep_trace(cache, keys.of_trace(m_scope), trace);
    report::step(fmt::format("Built {} in {}", m_plan.title(), log().elapsed()));
    return built;
}

std::optional<BuiltWheel> SourceJob::find_or_build() {
    if (m_plan.is_new()) {
        report::step(fmt::format("Finding what the build of {} needs", m_plan.title()));
        settle_requirements();
    }
    bool is_announced = false;
    while (true) {
        const bool compiles = m_plan.needs(build_tools::compilers);
        if (compiles && m_plan.is_new()) { // before the long part, which may fail or be interrupted
            m_take_plan(m_plan.plan());
        }
        if (compiles && m_is_only_planning) {
            return std::nullopt;
        }
        if (std::optional<BuiltWheel> built = find_in_cache()) {
            return built;
        }
        // A trial that comes to a compiler ends there, and its wheel may then be in the cache after all.
        if (!is_announced && (compiles || !m_plan.tree().signs().has_native_code)) {
            report::step("Building a wheel for " + m_plan.title());
            is_announced = true;
        }
        const BackendRun run = run_once(Hook::wheel);
        if (give_more(run, Hook::wheel)) {
            continue;
        }
        if (!run.ok) {
            fail(run);
        }
        if (is_for_another_platform()) {
            require_pure_wheel(run);
        }
        return keep(run);
    }
}

void SourceJob::make_plan() {
    m_is_only_planning = true;
    if (m_plan.is_new()) {
        find_or_build();
        m_take_plan(m_plan.plan());
    }
}

BuiltWheel SourceJob::wheel() {
    BuiltWheel built = *find_or_build();
    if (m_plan.is_new()) {
        m_take_plan(m_plan.plan());
    }
    return built;
}

} // namespace envpack
