#include "compile/wheel_keys.hpp"

#include "known/build_tools.hpp"

namespace envpack {
namespace {

/// Changes whenever envpack comes to build the same source in another way.
constexpr std::string_view wheel_recipe = "wheel 2";

/// envpack sets these itself, or they say only where the build runs.
bool is_beside_the_point(const std::string& name) {
    static const Strings names{"PATH",      "HOME",      "PWD",   "OLDPWD", "TMPDIR", "LD_LIBRARY_PATH",
                               "CUDA_HOME", "CUDA_PATH", "SHLVL", "_"};
    return has(names, name) || build_tools::sets_parallelism(name);
}

std::string values_of(const Strings& names, const Manifest& manifest) {
    const Variables variables = users_build_variables(manifest);
    std::string text;
    for (const auto& name : names) {
        if (variables.contains(name) && !is_beside_the_point(name)) {
            text += fmt::format("{}={}{}", name, variables.at(name), nul);
        }
    }
    return text;
}

template <typename Pin>
std::string hashes_of(const std::vector<Pin>& pins) {
    std::string text;
    for (const Pin& pin : pins) {
        text += pin.sha256.hex();
    }
    return text;
}

} // namespace

WheelKeys::WheelKeys(SourceContext& context, const PipPin& source, const BuildPlan& plan,
                     const Toolchain& toolchain)
    : m_context(context) {
    const Manifest& manifest = context.build.manifest;
    Strings parts{std::string(wheel_recipe),
                  source.sha256.hex(),
                  context.python.pin().sha256.hex(),
                  join(plan.needs, " "),
                  hashes_of(plan.conda),
                  hashes_of(plan.pip),
                  toolchain.identity_of_own_tools(),
                  values_of(build_tools::result_variables(), manifest)};
    for (const auto& name : plan.locked) {
        parts.push_back(context.environment.pin_of_distribution(name).sha256.hex());
    }
    for (const auto& [name, value] : manifest.pip.build.variables) {
        if (!build_tools::sets_parallelism(name)) {
            parts.push_back(fmt::format("{}={}", name, value));
        }
    }
    if (!plan.needs.empty()) { // a server with GPUs may get CUDA code that one without did not
        append(parts, manifest.target.gpus);
    }
    if (context.cannot_compile) { // a wheel that would do for this machine may not for that one
        parts.emplace_back("for any platform");
    }
    m_known = join(parts, nul);
}

Digest WheelKeys::of_trace(Scope scope) const {
    return sha256(m_known + (scope == Scope::alone ? " alone" : " in the environment"));
}

Digest WheelKeys::of_wheel(Scope scope, const Trace& trace) const {
    std::string identity = of_trace(scope).hex() + values_of(trace.variables, m_context.build.manifest);
    if (contains(join(trace.variables, " "), "CUDA")) { // envpack sets these by the GPUs
        identity += join(m_context.build.manifest.target.gpus, " ");
    }
    if (scope == Scope::environment) {
        identity += m_context.environment.identity_of_native_parts();
        for (const Artifact* provider : m_context.environment.providers_of(trace.names)) {
            identity += provider->sha256.hex();
        }
        Strings sources = trace.sources;
        append(sources, trace.names);
        identity += hashes_of(m_context.wheels_of_sources(sources));
    }
    return sha256(identity);
}

Digest basis_of_plan(const Lock& lock, const PipPin& source) {
    Strings parts{source.sha256.hex(), hashes_of(lock.conda)};
    for (const PipPin& pin : lock.pip) {
        parts.push_back(pin.source == PipSource::wheel ? pin.sha256.hex() : pin.name + " " + pin.version);
    }
    for (const InputKind kind :
         {InputKind::as_of, InputKind::build, InputKind::constraints, InputKind::target}) {
        append(parts, lock.inputs.lines_of(kind));
    }
    return sha256(join(parts, "\n"));
}

} // namespace envpack
