#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/index.hpp"
#include "cli/builder/manifest_steps.hpp"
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

bool is_meant_by(const Framework& framework, const std::string& name) {
    if (name == default_frameworks) {
        return framework.is_in_starter;
    }
    return name == framework.module || has(framework.other_names, name);
}

void refuse_unknown_framework(const std::string& name) {
    for (const Framework& framework : frameworks()) {
        if (is_meant_by(framework, name)) {
            return;
        }
    }
    throw Error(Exit::usage, fmt::format("--framework takes {} or {}, not '{}'",
                                         join(framework_modules(), ", "), default_frameworks, name));
}

std::vector<const Framework*> chosen_frameworks(const Invocation& invocation) {
    const std::string given = lower(join(invocation.values("--framework"), ","));
    Strings names = words(given, ", ");
    if (names.empty()) {
        names.emplace_back(default_frameworks);
    }
    for (const auto& name : names) {
        refuse_unknown_framework(name);
    }
    std::vector<const Framework*> chosen;
    for (const Framework& framework : frameworks()) {
        if (std::ranges::any_of(names, [&](const auto& name) { return is_meant_by(framework, name); })) {
            chosen.push_back(&framework);
        }
    }
    return chosen;
}

/// The file's name, or its folder's if the file is only called "manifest".
std::string default_environment_name(const std::string& file) {
    const std::string_view stem = path::stem(file);
    if (stem != "manifest") {
        return as_environment_name(stem);
    }
    const std::string folder(path::parent(fs::absolute(file)));
    return as_environment_name(path::name(folder));
}

std::string new_environment_name(const Invocation& invocation, const std::string& file) {
    std::string name = invocation.value_or("--name", default_environment_name(file));
    if (!is_environment_name(name)) {
        throw Error(Exit::usage, fmt::format("'{}' cannot be a name", name),
                    "it becomes a file's name: use letters, digits and . _ - +");
    }
    return name;
}

StarterOptions starter_options(const Invocation& invocation, const std::string& file) {
    StarterOptions options{
        .name = new_environment_name(invocation, file),
        .frameworks = chosen_frameworks(invocation),
        .are_defaults = !invocation.has("--framework"),
        .cpu_only = invocation.has("--cpu"),
    };
    if (invocation.has("--target-host")) {
        const std::string host_file = invocation.value("--target-host");
        options.server = read_host_file(host_file);
        if (!options.server->has_gpu() && !options.cpu_only) {
            report::warn(host_file + " shows no GPU, so the versions are for the CPU",
                         "if it came from a login node, run `probe` on a node that has a GPU");
        }
    }
    Target target = options.server.value_or(Target());
    if (invocation.has("--platform")) {
        choose_platform(invocation.value("--platform"), target);
    }
    options.platform = &target.platform();
    return options;
}

std::string new_manifest_file(const Invocation& invocation) {
    std::string file = invocation.value_or("manifest", "manifest.yaml");
    if (!lower(file).ends_with(".yaml") && !lower(file).ends_with(".yml")) {
        throw Error(Exit::usage, fmt::format("cannot write {}: a manifest's name ends in .yaml", file),
                    "for example: envpack init train.yaml --framework torch");
    }
    if (fs::is_present(fs::absolute(file))) {
        throw Error(Exit::usage, fmt::format("cannot write {}: it exists already", file),
                    "give another name, as in: envpack init train.yaml");
    }
    return file;
}

Exit run_init(Invocation& invocation) {
    const std::string file = new_manifest_file(invocation);
    const StarterOptions options = starter_options(invocation, file);
    const Starter starter = starter_manifest(options);
    replace_file(fs::absolute(file), starter.text);

    invocation.document = {
        {"manifest", fs::absolute(file)}, {"name", options.name}, {"summary", starter.summary}};
    invocation.text = fmt::format("Wrote {}: {}\nAdd your own packages, then run: envpack build {}\n", file,
                                  starter.summary, quote_sh_if_needed(file));
    return Exit::ok;
}

} // namespace

Command init_command() {
    Strings framework_names = framework_modules();
    framework_names.emplace_back(default_frameworks);
    const Options options{
        optional_positional("manifest", file_value(), "The new file (default: manifest.yaml)"),
        repeated_option("--framework", choice_value(framework_names),
                        "What it is for (default: both, or as much of that as suits)"),
        value_option("--target-host", file_value(),
                     "The server, as `envpack-offline probe` printed it there"),
        platform_option(),
        flag("--cpu", "Choose builds that use no GPU"),
        value_option("--name", text_value("NAME"),
                     "The environment's name (default: the file's, or its folder's)"),
    };
    return {
        .name = "init",
        .summary = "Write a commented manifest, with versions that suit a server",
        .example = "train.yaml --framework torch --target-host server.json",
        .options = options,
        .run = run_init,
    };
}

} // namespace envpack::cli
