#include "init/starter_text.hpp"

#include "known/cuda_builds.hpp"
#include "manifest/yaml.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The lines of `exclude` that leave one OpenMP library in the environment.
std::string openmp_exclusions(const Stack& stack, const std::vector<Choice>& choices) {
    const auto keeper = std::ranges::find_if(
        choices, [](const Choice& choice) { return choice.framework->own_openmp.empty(); });
    if (!stack.openmp_clashes || keeper == choices.end()) {
        return {};
    }
    std::string lines;
    for (const Choice& choice : choices) {
        if (!choice.framework->own_openmp.empty()) {
            lines += fmt::format("  - \"{}\"  # beside {}'s OpenMP, it makes Python hang at exit\n",
                                 choice.framework->own_openmp, keeper->framework->title);
        }
    }
    return lines;
}

std::string package_list(const Strings& packages) {
    if (packages.empty()) {
        return "  packages: []\n";
    }
    std::string text = "  packages:\n";
    for (const auto& package : packages) {
        text += fmt::format("    - {}\n", package);
    }
    return text;
}

std::string target_comment(const StarterOptions& options) {
    if (options.server) {
        return "# The server, as `probe` described it.\n";
    }
    return "# The server. These are guesses: run `envpack-offline probe > server.json` there, and put\n"
           "# `host: server.json` in their place, so that the build can tell whether it will run.\n";
}

std::string target_section(const Stack& stack, const Target& server) {
    std::string text = "target:\n";
    if (!stack.platform.empty()) {
        text += fmt::format("  platform: {}\n", stack.platform);
    }
    if (!server.glibc.empty()) {
        text += fmt::format("  glibc: \"{}\"\n", server.glibc);
    }
    if (!server.cpu_features.empty()) {
        text += fmt::format("  cpu_features: [{}]\n", join(server.cpu_features, ", "));
    }
    if (stack.cuda.empty()) {
        return text;
    }
    if (!server.driver.empty()) {
        text += fmt::format("  driver: \"{}\"\n", server.driver);
    }
    if (server.driver_cuda.empty()) {
        text += fmt::format("  driver_cuda: \"{}\"  # a guess: nvidia-smi shows it\n", stack.cuda);
    } else {
        text += fmt::format("  driver_cuda: \"{}\"\n", server.driver_cuda);
    }
    if (!server.gpus.empty()) {
        text += fmt::format("  gpus: [\"{}\"]  # compute capabilities\n", join(server.gpus, "\", \""));
    }
    return text;
}

constexpr std::string_view manifest_template =
    R"(# {summary}. `envpack build` turns this file into one bundle.
name: {name}
python: "{python}"

{target}
# Mirrors come from your .condarc and pip.conf. To name others, fill in the commented lines.
conda:
  # channels: [{{name: conda-forge, mirrors: [https://mirror.example/conda-forge]}}]
{conda}
pip:
  # mirrors: [https://mirror.example/simple, default]
  # requirements: [requirements.txt]
{indexes}{pip}
# Your own files travel too, and `env` is set on activation.
# files: [{{path: models/, into: {data}/models}}]
# env: {{HF_HOME: "{{prefix}}/{data}/models"}}

exclude:
  - "**/*.a"  # static libraries are large, and serve only to compile against
{openmp}
# The install imports these, and then runs them on every GPU.
check:
  imports: [{modules}]
)";

/// The lines under `pip` that come before its packages.
std::string pip_settings(const Stack& stack, const std::vector<Choice>& choices) {
    std::string text;
    for (const Choice& choice : choices) {
        for (const MakersIndex& index : makers_indexes()) {
            if (index.package == choice.framework->gpu_package && index.cuda == choice.build->makers_cuda) {
                text += fmt::format("    - mirrors: [{}]\n      packages: [{}]\n", index.url,
                                    join(index.packages, ", "));
            }
        }
    }
    if (!text.empty()) {
        text.insert(0,
                    "  extra_indexes:  # only its makers have this build; the index serves nothing else\n");
    }
    if (!stack.overrides.empty()) {
        text += fmt::format("  overrides: [{}]  # the frameworks pin different releases\n",
                            join(stack.overrides, ", "));
    }
    return text;
}

} // namespace

std::string summary_of(const Stack& stack, const std::vector<Choice>& choices) {
    Strings titles;
    for (const Choice& choice : choices) {
        titles.push_back(choice.framework->title + " " + choice.build->version);
    }
    const std::string device = stack.cuda.empty() ? "the CPU" : "CUDA " + stack.cuda;
    return fmt::format("{} on {}", join(titles, " and "), device);
}

std::string manifest_text(const Stack& stack, const std::vector<Choice>& choices,
                          const StarterOptions& options, const Target& server) {
    Strings conda;
    Strings pip;
    Strings modules;
    for (const Choice& choice : choices) {
        append(conda, choice.build->conda);
        append(pip, choice.build->pip);
        modules.push_back(choice.framework->module);
    }
    append(conda, stack.conda);
    return fmt::format(
        manifest_template, fmt::arg("summary", summary_of(stack, choices)),
        fmt::arg("name", yaml_scalar(options.name)), fmt::arg("python", stack.python),
        fmt::arg("target", target_comment(options) + target_section(stack, server)),
        fmt::arg("indexes", pip_settings(stack, choices)), fmt::arg("conda", package_list(conda)),
        fmt::arg("pip", package_list(pip)), fmt::arg("data", server.layout().data),
        fmt::arg("openmp", openmp_exclusions(stack, choices)), fmt::arg("modules", join(modules, ", ")));
}

} // namespace envpack
