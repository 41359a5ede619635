#include "init/starter.hpp"

#include "base/error.hpp"
#include "base/report.hpp"
#include "init/starter_text.hpp"
#include "known/drivers.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// For a server that was not probed: the oldest that is still common.
constexpr const char* guessed_glibc = "2.17";

/// Leaves out the frameworks that the stack lacks.
std::vector<Choice> choices_in(const Stack& stack, const StarterOptions& options) {
    std::vector<Choice> choices;
    for (const Framework* framework : options.frameworks) {
        for (const StackBuild& build : stack.builds) {
            if (build.framework == framework->module) {
                choices.push_back({.framework = framework, .build = &build});
            }
        }
    }
    return choices;
}

void require_avx(const StarterOptions& options, const Target& server, const std::string& action) {
    if (server.cpu_features.empty() || !server.platform().may_have_avx() || has(server.cpu_features, "avx")) {
        return;
    }
    Strings alternatives;
    for (const Framework& framework : frameworks()) {
        if (!framework.avx && framework.is_in_starter) {
            alternatives.push_back("--framework " + framework.module);
        }
    }
    for (const Framework* framework : options.frameworks) {
        if (framework->avx) {
            throw Error(Exit::unsuited, framework->title + " needs AVX, which that CPU lacks",
                        "try " + join(alternatives, " or "))
                .during(action);
        }
    }
}

bool runs_on(const StackBuild& build, const std::string& capability) {
    return compare_versions(capability, build.oldest_gpu) >= 0 &&
           compare_versions(capability, build.newest_gpu) <= 0;
}

/// The first thing that the stack needs and the server lacks, if there is one.
std::optional<std::string> unmet_need(const Stack& stack, const std::vector<Choice>& choices,
                                      const Target& server) {
    if (compare_versions(server.glibc, stack.glibc) < 0) {
        return fmt::format("glibc {} or later", stack.glibc);
    }
    if (stack.cuda.empty()) {
        return std::nullopt;
    }
    if (!server.driver_cuda.empty() && compare_versions(server.driver_cuda, stack.driver_cuda) < 0) {
        return fmt::format("a driver for CUDA {} or later", stack.driver_cuda);
    }
    for (const auto& gpu : server.driver_cuda.empty() ? Strings() : server.gpus) {
        if (compare_versions(server.driver_cuda, first_cuda_for(gpu)) < 0) {
            return fmt::format("a driver for CUDA {} or later, as a GPU of compute capability {} does",
                               first_cuda_for(gpu), gpu);
        }
    }
    for (const Choice& choice : choices) {
        const StackBuild& build = *choice.build;
        for (const auto& gpu : server.gpus) {
            if (!runs_on(build, gpu)) {
                return fmt::format("GPUs of compute capability {} to {}", build.oldest_gpu, build.newest_gpu);
            }
        }
    }
    return std::nullopt;
}

enum class Untried { no, yes };

/// The first stack that suits, or else what each of the others needs.
struct Search {
    std::optional<Starter> starter;
    std::string reasons;
};

Search find_stack(const StarterOptions& options, const Target& server, Untried untried) {
    const bool may_have_gpu = !options.server || server.has_gpu();
    const bool wants_gpu = may_have_gpu && !options.cpu_only;
    Strings reasons;
    for (const Stack& stack : stacks()) {
        if (server.subdir != (stack.platform.empty() ? platforms().front().subdir : stack.platform)) {
            continue;
        }
        const std::vector<Choice> choices = choices_in(stack, options);
        const bool is_untried = std::ranges::any_of(
            choices, [](const Choice& choice) { return !choice.build->makers_cuda.empty(); });
        const bool has_idle_override = !stack.overrides.empty() && choices.size() < stack.builds.size();
        if (stack.cuda.empty() == wants_gpu || choices.size() < options.frameworks.size() ||
            has_idle_override || (is_untried && untried == Untried::no)) {
            continue;
        }
        const std::optional<std::string> need = unmet_need(stack, choices, server);
        if (!need) {
            return {.starter = Starter{.summary = summary_of(stack, choices),
                                       .text = manifest_text(stack, choices, options, server)}};
        }
        add_unique(reasons, fmt::format("{}: needs {}", summary_of(stack, choices), *need));
    }
    return {.reasons = join(reasons, "\n")};
}

Search find_stack_of(const Framework* framework, StarterOptions options, const Target& server) {
    options.frameworks = {framework};
    return find_stack(options, server, Untried::yes);
}

/// A line for each of the other frameworks: how to get it alone, or what it lacks.
std::string about_each_alone(const StarterOptions& options, const Target& server, const Framework* except) {
    Strings lines;
    for (const Framework* framework : options.frameworks) {
        const Search alone = framework == except ? Search() : find_stack_of(framework, options, server);
        if (alone.starter) {
            lines.push_back(fmt::format("--framework {} gives {}, in an environment of its own",
                                        framework->module, alone.starter->summary));
        } else if (framework != except) {
            lines.push_back(fmt::format("envpack knows no build of {} for this server", framework->title));
        }
    }
    return join(lines, "\n");
}

} // namespace

Starter starter_manifest(const StarterOptions& options) {
    Target server = options.server.value_or(Target{.glibc = guessed_glibc});
    server.set_platform(*options.platform);
    if (!options.server && !find_stack(options, server, Untried::yes).starter) {
        server = Target(); // nothing is built for so old a glibc any more
        server.set_platform(*options.platform);
    }
    const std::string action = "choose versions for " + server.describe();
    require_avx(options, server, action);
    const Search together = find_stack(options, server, options.are_defaults ? Untried::no : Untried::yes);
    if (together.starter) {
        return *together.starter;
    }
    for (const Framework* framework :
         options.are_defaults ? options.frameworks : std::vector<const Framework*>()) {
        if (const Search alone = find_stack_of(framework, options, server); alone.starter) {
            report::warn(fmt::format("the manifest has only {}, since envpack has not tried the frameworks "
                                     "together for this server",
                                     framework->title),
                         about_each_alone(options, server, framework));
            return *alone.starter;
        }
    }
    const bool may_help = !options.cpu_only && !together.reasons.empty();
    std::string hint = may_help ? "try --cpu, or write the manifest by hand" : "write the manifest by hand";
    if (options.frameworks.size() > 1) {
        hint = about_each_alone(options, server, nullptr);
    }
    std::string cause = "envpack knows no versions of these that go together";
    if (!together.reasons.empty()) {
        cause = "none that envpack knows suits it:" + indented(together.reasons);
    } else if (options.frameworks.size() == 1) {
        cause = fmt::format("envpack knows no build of {} for that platform", options.frameworks[0]->title);
    }
    throw Error(Exit::unsuited, cause, hint).during(action);
}

} // namespace envpack
