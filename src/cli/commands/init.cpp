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

namespace envpack::cli {
namespace {

StarterOptions request_from(const Invocation& invocation, const std::string& file) {
    const std::string stem(path::stem(file));
    StarterOptions request{
        as_environment_name(stem == "manifest" ? path::name(path::parent(fs::absolute(file))) : stem)};
    request.name = invocation.has("--name") ? invocation.value("--name") : request.name;
    if (!is_environment_name(request.name)) {
        throw Error(Exit::usage, fmt::format("'{}' cannot be a name", request.name),
                    "it becomes a file's name: use letters, digits and . _ - +");
    }
    const Strings names = words(lower(join(invocation.values("--framework"), ",")), ", ");
    for (const auto& name : names.empty() ? Strings{"both"} : names) {
        if (!has({"torch", "pytorch", "paddle", "paddlepaddle", "both"}, name)) {
            throw Error(Exit::usage, fmt::format("--framework takes paddle, torch or both, not '{}'", name));
        }
        request.torch = request.torch || !name.starts_with("paddle");
        request.paddle = request.paddle || !name.ends_with("torch");
    }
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

Exit run(Invocation& invocation) {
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
             {"--framework", Takes::several, "paddle|torch|both", "What it is for (default: both)"},
             {"--target-host", Takes::one, "FILE", "The server, as `envpack-offline probe` printed it there"},
             {"--cpu", Takes::nothing, "", "Choose builds that use no GPU"},
             {"--name", Takes::one, "NAME", "The environment's name (default: the file's, or its folder's)"}},
            run};
}

} // namespace envpack::cli
