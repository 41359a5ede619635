#include "init/starter.hpp"

#include "base/error.hpp"
#include "known/stacks.hpp"
#include "manifest/yaml.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A framework that was asked for, and its build in a stack.
struct Part {
    const Framework* framework;
    const StackBuild* build;
};

/// Fewer than were asked for, if the stack lacks one.
std::vector<Part> parts_of(const Stack& stack, const StarterOptions& request) {
    std::vector<Part> parts;
    for (const Framework* framework : request.frameworks) {
        for (const StackBuild& build : stack.builds) {
            if (build.framework == framework->module) {
                parts.push_back({.framework = framework, .build = &build});
            }
        }
    }
    return parts;
}

/// The lines of `exclude` that leave one OpenMP library in the environment.
std::string openmp_exclusions(const Stack& stack, const std::vector<Part>& parts) {
    const auto keeper =
        std::ranges::find_if(parts, [](const Part& part) { return part.framework->own_openmp.empty(); });
    if (!stack.openmp_clashes || keeper == parts.end()) {
        return {};
    }
    std::string lines;
    for (const Part& part : parts) {
        if (!part.framework->own_openmp.empty()) {
            lines += fmt::format("  - \"{}\"  # beside {}'s OpenMP, it makes Python hang at exit\n",
                                 part.framework->own_openmp, keeper->framework->title);
        }
    }
    return lines;
}

void require_avx(const StarterOptions& request, const Target& server, const std::string& action) {
    if (server.cpu_features.empty() || has(server.cpu_features, "avx")) {
        return;
    }
    Strings alternatives;
    for (const Framework& framework : frameworks()) {
        if (!framework.avx) {
            alternatives.push_back("--framework " + framework.module);
        }
    }
    for (const Framework* framework : request.frameworks) {
        if (framework->avx) {
            throw Error(Exit::unsuited, framework->title + " needs AVX, which that CPU lacks",
                        "try " + join(alternatives, " or "))
                .during(action);
        }
    }
}

std::string summary_of(const Stack& stack, const std::vector<Part>& parts) {
    Strings titles;
    for (const Part& part : parts) {
        titles.push_back(part.framework->title + " " + part.build->version);
    }
    return fmt::format("{} on {}", join(titles, " and "),
                       stack.cuda.empty() ? "the CPU" : "CUDA " + stack.cuda);
}

/// What the stack needs and the server lacks. Empty if it suits.
std::string lack_of(const Stack& stack, const std::vector<Part>& parts, const Target& server) {
    if (compare_versions(server.glibc, stack.glibc) < 0) {
        return fmt::format("glibc {} or later", stack.glibc);
    }
    if (!stack.cuda.empty() && !server.driver_cuda.empty() &&
        compare_versions(server.driver_cuda, stack.driver_cuda) < 0) {
        return fmt::format("a driver for CUDA {} or later", stack.driver_cuda);
    }
    for (const Part& part : parts) {
        const StackBuild& one = *part.build;
        for (const auto& gpu : stack.cuda.empty() ? Strings() : server.gpus) {
            if (compare_versions(gpu, one.oldest_gpu) < 0 || compare_versions(gpu, one.newest_gpu) > 0) {
                return fmt::format("GPUs of compute capability {} to {}", one.oldest_gpu, one.newest_gpu);
            }
        }
    }
    return {};
}

std::string package_list(const Strings& packages) {
    std::string text = packages.empty() ? "  packages: []\n" : "  packages:\n";
    for (const auto& package : packages) {
        text += fmt::format("    - {}\n", package);
    }
    return text;
}

std::string target_section(const Stack& stack, const Target& server, bool probed) {
    std::string text =
        probed ? "# The server, as `probe` described it.\n"
               : "# The server. These are guesses: run `envpack-offline probe > server.json` there, and put\n"
                 "# `host: server.json` in their place, so that the build can tell whether it will run.\n";
    text += fmt::format("target:\n  glibc: \"{}\"\n", server.glibc);
    if (!server.cpu_features.empty()) {
        text += fmt::format("  cpu_features: [{}]\n", join(server.cpu_features, ", "));
    }
    if (!stack.cuda.empty()) {
        text += server.driver.empty() ? "" : fmt::format("  driver: \"{}\"\n", server.driver);
        text += server.driver_cuda.empty()
                    ? fmt::format("  driver_cuda: \"{}\"  # a guess: nvidia-smi shows it\n", stack.cuda)
                    : fmt::format("  driver_cuda: \"{}\"\n", server.driver_cuda);
        text += server.gpus.empty()
                    ? ""
                    : fmt::format("  gpus: [\"{}\"]  # compute capabilities\n", join(server.gpus, "\", \""));
    }
    return text;
}

std::string text_of(const Stack& stack, const std::vector<Part>& parts, const StarterOptions& request,
                    const Target& server) {
    Strings conda;
    Strings pip;
    Strings modules;
    for (const Part& part : parts) {
        append(conda, part.build->conda);
        append(pip, part.build->pip);
        modules.push_back(part.framework->module);
    }
    append(conda, stack.conda);
    return fmt::format(
        R"(# {}. `envpack build` turns this file into one bundle.
name: {}
python: "{}"

{}
# Mirrors come from your .condarc and pip.conf. To name others, fill in the commented lines.
conda:
  # channels: [{{name: conda-forge, mirrors: [https://mirror.example/conda-forge]}}]
{}
pip:
  # mirrors: [https://mirror.example/simple, default]
  # requirements: [requirements.txt]
{}
# Your own files travel too, and `env` is set on activation.
# files: [{{path: models/, into: share/models}}]
# env: {{HF_HOME: "{{prefix}}/share/models"}}

exclude:
  - "**/*.a"  # static libraries are large, and serve only to compile against
{}
# The install imports these, and then runs them on every GPU.
check:
  imports: [{}]
)",
        summary_of(stack, parts), yaml_scalar(request.name), stack.python,
        target_section(stack, server, request.server.has_value()), package_list(conda), package_list(pip),
        openmp_exclusions(stack, parts), join(modules, ", "));
}

} // namespace

Starter starter_manifest(const StarterOptions& request) {
    const Target server = request.server.value_or(Target{.glibc = "2.17"});
    const std::string action = "choose versions for " + server.describe();
    require_avx(request, server, action);
    const bool on_gpu = !request.cpu_only && (!request.server || server.has_gpu());
    std::string reasons;
    for (const Stack& stack : stacks()) {
        const std::vector<Part> parts = parts_of(stack, request);
        if (stack.cuda.empty() == on_gpu || parts.size() < request.frameworks.size()) {
            continue;
        }
        const std::string lack = lack_of(stack, parts, server);
        if (lack.empty()) {
            return {summary_of(stack, parts), text_of(stack, parts, request, server)};
        }
        reasons += fmt::format("{}: needs {}\n", summary_of(stack, parts), lack);
    }
    throw Error(Exit::unsuited, "none that envpack knows suits it:" + indented(reasons),
                "try one --framework alone, or --cpu; or write the manifest by hand, with a build from the "
                "framework's own index")
        .during(action);
}

} // namespace envpack
