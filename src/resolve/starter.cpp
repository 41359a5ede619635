#include "resolve/starter.hpp"

#include "base/error.hpp"
#include "check/drivers.hpp"
#include "resolve/yaml.hpp"

#include <algorithm>

namespace envpack {
namespace {

struct Framework {
    std::string version; ///< empty if the stack does not have it
    Strings conda = {};
    Strings pip = {};
    std::string oldest_gpu = {};
    std::string newest_gpu = {};
};

/// Versions that work together. tests/large/test_starters.py builds each, and holds its range of GPUs against
/// the audit of the real files.
struct Stack {
    std::string cuda;        ///< empty for the CPU
    std::string driver_cuda; ///< the least
    std::string glibc;       ///< the least
    std::string python;
    Strings conda; ///< what both frameworks need
    Framework torch;
    Framework paddle;
};

/// Newest first. Paddle publishes its builds for CUDA 12 on its own index only.
std::vector<Stack> stacks() {
    return {
        {"12.8", "12.8", "2.28", "3.11", {}, {"2.8.0", {}, {"torch==2.8.0", "numpy"}, "7.0", "12.1"}, {}},
        {"12.4", "12.0", "2.17", "3.11", {}, {"2.5.1", {}, {"torch==2.5.1", "numpy"}, "5.0", "9.0"}, {}},
        {"11.8",
         "11.2",
         "2.17",
         "3.10",
         {"cudatoolkit=11.8", "cudnn=8", "nccl", "numpy<2"},
         {"2.1.2", {"pytorch=2.1.2=cuda*"}, {}, "3.5", "9.0"},
         {"2.6.2", {}, {"paddlepaddle-gpu==2.6.2"}, "6.1", "9.0"}},
        {"10.2",
         "10.2",
         "2.17",
         "3.8",
         {"numpy<1.24"},
         {"1.10.1", {}, {"torch==1.10.1"}, "3.7", "7.5"},
         {"2.3.2", {"cudatoolkit=10.2", "cudnn=7.6.5", "nccl"}, {"paddlepaddle-gpu==2.3.2"}, "3.5", "7.5"}},
        {"",
         "",
         "2.28",
         "3.11",
         {"numpy"},
         {"2.5.1", {"pytorch=2.5.1=cpu*"}},
         {"3.2.2", {}, {"paddlepaddle==3.2.2"}}},
        {"",
         "",
         "2.17",
         "3.11",
         {"numpy<2"},
         {"2.5.1", {"pytorch=2.5.1=cpu*"}},
         {"2.6.2", {}, {"paddlepaddle==2.6.2"}}},
    };
}

struct Part {
    std::string title;
    std::string module;
    const Framework* framework;
};

std::vector<Part> parts_of(const Stack& stack, const StarterRequest& request) {
    std::vector<Part> parts;
    if (request.torch) {
        parts.push_back({"PyTorch", "torch", &stack.torch});
    }
    if (request.paddle) {
        parts.push_back({"Paddle", "paddle", &stack.paddle});
    }
    return parts;
}

std::string summary_of(const Stack& stack, const std::vector<Part>& parts) {
    Strings titles;
    for (const Part& part : parts) {
        titles.push_back(part.title + " " + part.framework->version);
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
        const Framework& one = *part.framework;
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
    if (!stack.cuda.empty()) {
        text += server.driver.empty() ? "" : fmt::format("  driver: \"{}\"\n", server.driver);
        text += fmt::format("  driver_cuda: \"{}\"  # as nvidia-smi shows it\n",
                            server.driver_cuda.empty() ? stack.cuda : server.driver_cuda);
        text += server.gpus.empty()
                    ? ""
                    : fmt::format("  gpus: [\"{}\"]  # compute capabilities\n", join(server.gpus, "\", \""));
    }
    return text;
}

std::string text_of(const Stack& stack, const std::vector<Part>& parts, const StarterRequest& request,
                    const Target& server) {
    Strings conda;
    Strings pip;
    Strings modules;
    for (const Part& part : parts) {
        append(conda, part.framework->conda);
        append(pip, part.framework->pip);
        modules.push_back(part.module);
    }
    append(conda, stack.conda);
    return fmt::format(R"(# {}. `envpack build` turns this file into one bundle.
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

# Static libraries are large, and serve only to compile against.
exclude: ["**/*.a"]

# The install imports these, and then runs them on every GPU.
check:
  imports: [{}]
)",
                       summary_of(stack, parts), yaml_scalar(request.name), stack.python,
                       target_section(stack, server, request.server.has_value()), package_list(conda),
                       package_list(pip), join(modules, ", "));
}

} // namespace

Starter starter_manifest(const StarterRequest& request) {
    const Target server = request.server.value_or(Target{.glibc = "2.17"});
    const std::string action = "choose versions for " + server.describe();
    if (request.paddle && !server.cpu_features.empty() && !has(server.cpu_features, "avx")) {
        throw Error(Exit::unsuited, "Paddle needs AVX, which that CPU lacks", "try --framework torch")
            .during(action);
    }
    const bool on_gpu = !request.cpu_only && (!request.server || server.has_gpu());
    std::string reasons;
    for (const Stack& stack : stacks()) {
        const std::vector<Part> parts = parts_of(stack, request);
        if (stack.cuda.empty() == on_gpu || std::any_of(parts.begin(), parts.end(), [](const Part& part) {
                return part.framework->version.empty();
            })) {
            continue;
        }
        const std::string lack = lack_of(stack, parts, server);
        if (lack.empty()) {
            return {summary_of(stack, parts), text_of(stack, parts, request, server)};
        }
        reasons += fmt::format("{}: needs {}\n", summary_of(stack, parts), lack);
    }
    throw Error(
        Exit::unsuited, "none that envpack knows suits it:" + indented(reasons),
        fmt::format("try one --framework alone, or --cpu; or write the manifest with a build for {} from the "
                    "framework's own index",
                    server.gpus.empty() ? "that driver" : cuda_range_for(server.gpus[0])))
        .during(action);
}

} // namespace envpack
