#pragma once

#include "compile/source_plan.hpp"
#include "compile/wheel_keys.hpp"

namespace envpack {

/// The work on one source. Its backend first runs with little: no compiler, and none of the environment. Each
/// time that it turns out to need more, it is given that and runs again.
class SourceJob {
public:
    /// Is given the plan whenever a new one is complete.
    using PlanTaker = std::function<void(const BuildPlan&)>;

    SourceJob(SourceContext& context, const PipPin& source, PlanTaker take_plan);

    SourceMetadata metadata();
    /// Goes only as far as the plan needs: it stops before it would compile.
    void make_plan();
    BuiltWheel wheel();

private:
    void settle_requirements();
    /// Runs the backend until it has all that it looks for. Throws `BuildFailed` if it then fails.
    BackendRun ask(Hook hook);
    BackendRun run_once(Hook hook);
    BuildSetting setting();
    bool can_build_alone();
    /// Returns whether another run would be given more than this one was.
    bool give_more(const BackendRun& run, Hook hook);
    bool environment_has_any(const Strings& names);
    bool add_other_sources(const BackendRun& run);
    bool is_for_another_platform() const;
    void require_pure_wheel(const BackendRun& run);
    [[noreturn]] void fail(const BackendRun& run);

    /// Nothing if it stopped at the plan.
    std::optional<BuiltWheel> find_or_build();
    std::optional<BuiltWheel> find_in_cache();
    BuiltWheel keep(const BackendRun& run);
    BuildLog& log();

    SourceContext& m_context;
    const PipPin& m_source;
    PlanTaker m_take_plan;
    SourcePlan m_plan;
    bool m_is_only_planning = false;
    bool m_has_warned = false;
    Scope m_scope = Scope::alone;
    Strings m_other_sources;
    std::optional<BuildLog> m_log;
    // These three are of the last run.
    BuildSetting m_setting;
    std::optional<Toolchain> m_toolchain;
    std::optional<BuildFolder> m_folder;
};

} // namespace envpack
