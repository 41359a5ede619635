#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/index.hpp"
#include "cli/command.hpp"
#include "init/starter.hpp"
#include "manifest/target_yaml.hpp"
#include "patchers/quote.hpp"

#include <algorithm>

namespace envpack::cli {
namespace {

/// The name that stands for each framework that `is_in_starter`.
constexpr std::string_view default_frameworks = "both";

Strings framework_modules() {
    Strings modules;
    for (const Framework& framework : frameworks()) {
        modules.push_back(framework.module);
    }
    std::ranges::sort(modules);
    return modules;
}

bool answers_to(const Framework& framework, const std::string& name) {
    if (name == default_frameworks) {
        return framework.is_in_starter;
    }
    return name == framework.module || has(framework.other_names, name);
}

std::vector<const Framework*> chosen_frameworks(const Invocation& invocation) {
    Strings names = words(lower(join(invocation.values("--framework"), ",")), ", ");
    if (names.empty()) {
        names.emplace_back(default_frameworks);
    }
    for (const auto& name : names) {
        if (std::ranges::none_of(frameworks(), [&](const Framework& one) { return answers_to(one, name); })) {
            throw Error(Exit::usage, fmt::format("--framework takes {} or {}, not '{}'",
                                                 join(framework_modules(), ", "), default_frameworks, name));
        }
    }
    std::vector<const Framework*> chosen;
    for (const Framework& framework : frameworks()) {
        if (std::ranges::any_of(names, [&](const auto& name) { return answers_to(framework, name); })) {
            chosen.push_back(&framework);
        }
    }
    return chosen;
}

StarterOptions request_from(const Invocation& invocation, const std::string& file) {
    const std::string stem(path::stem(file));
    StarterOptions request{
        as_environment_name(stem == "manifest" ? path::name(path::parent(fs::absolute(file))) : stem)};
    request.name = invocation.has("--name") ? invocation.value("--name") : request.name;
    if (!is_environment_name(request.name)) {
        throw Error(Exit::usage, fmt::format("'{}' cannot be a name", request.name),
                    "it becomes a file's name: use letters, digits and . _ - +");
    }
    request.frameworks = chosen_frameworks(invocation);
    request.cpu_only = invocation.has("--cpu");
    if (invocation.has("--target-host")) {
        request.server = read_host_file(invocation.value("--target-host"));
        if (!request.server->has_gpu() && !request.cpu_only) {
            report::warn(invocation.value("--target-host") + " shows no GPU, so the versions are for the CPU",
                         "if it came from a login node, run `probe` on a node that has a GPU");
        }
    }
    return request;
}

Exit run_init(Invocation& invocation) {
    const std::string file = invocation.has("manifest") ? invocation.value("manifest") : "manifest.yaml";
    if (!lower(file).ends_with(".yaml") && !lower(file).ends_with(".yml")) {
        throw Error(Exit::usage, fmt::format("cannot write {}: a manifest's name ends in .yaml", file),
                    "for example: envpack init train.yaml --framework torch");
    }
    if (fs::is_present(fs::absolute(file))) {
        throw Error(Exit::usage, fmt::format("cannot write {}: it exists already", file),
                    "give another name, as in: envpack init train.yaml");
    }
    const StarterOptions request = request_from(invocation, file);
    const Starter starter = starter_manifest(request);
    replace_file(fs::absolute(file), starter.text);
    invocation.document = {
        {"manifest", fs::absolute(file)}, {"name", request.name}, {"summary", starter.summary}};
    invocation.text = fmt::format("Wrote {}: {}\nAdd your own packages, then run: envpack build {}\n", file,
                                  starter.summary, quote_sh_if_needed(file));
    return Exit::ok;
}

} // namespace

Command init_command() {
    return {"init",
            "Write a commented manifest, with versions that suit a server",
            "train.yaml --framework torch --target-host server.json",
            {{"manifest", Takes::one, "FILE", "The new file (default: manifest.yaml)"},
             {"--framework", Takes::several,
              fmt::format("{}|{}", join(framework_modules(), "|"), default_frameworks),
              "What it is for (default: both)"},
             {"--target-host", Takes::one, "FILE", "The server, as `envpack-offline probe` printed it there"},
             {"--cpu", Takes::nothing, "", "Choose builds that use no GPU"},
             {"--name", Takes::one, "NAME", "The environment's name (default: the file's, or its folder's)"}},
            run_init};
}

} // namespace envpack::cli
