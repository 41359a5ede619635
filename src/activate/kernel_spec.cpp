#include "activate/kernel_spec.hpp"

#include "activate/activated.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"

namespace envpack {
namespace {

std::string users_kernels() {
    for (const auto& [name, below] : {std::pair("JUPYTER_DATA_DIR", "kernels"),
                                      {"XDG_DATA_HOME", "jupyter/kernels"},
                                      {"HOME", ".local/share/jupyter/kernels"}}) {
        if (!variable(name).empty()) {
            return path::join(variable(name), below);
        }
    }
    throw Error(Exit::usage, "cannot find Jupyter's folder: HOME is not set", "give the folder with --to");
}

void require_ipykernel(const Activation& activation, const std::string& python) {
    const std::string find =
        "import importlib.util, sys; sys.exit(not importlib.util.find_spec('ipykernel_launcher'))";
    if (python.empty() || !run_process(activated(activation, {python, "-B", "-c", find})).ok()) {
        throw Error(Exit::failure,
                    fmt::format("cannot make a kernel of {}: it has no ipykernel", activation.prefix),
                    "add ipykernel to the manifest's packages, build with --base, and update");
    }
}

} // namespace

std::string write_kernel_spec(const Activation& activation, const std::string& python,
                              const std::string& name, const std::string& kernels) {
    const std::string& prefix = activation.prefix;
    for (const char* token : {"{prefix}", "{connection_file}", "{resource_dir}"}) {
        if (contains(prefix, token)) {
            throw Error(Exit::usage,
                        fmt::format("cannot make a kernel of {}: Jupyter would expand {}", prefix, token),
                        "move the environment, and run `envpack relocate`");
        }
    }
    // Jupyter takes only ASCII letters, digits and ._- in the folder's name, in lower case.
    const std::string folder = replace_all(percent_encode(lower(name), "._-"), "%", "_");
    if (trim(folder, ".").empty()) {
        throw Error(Exit::usage, fmt::format("'{}' cannot be a kernel's name", name),
                    "use letters and digits");
    }
    std::string file =
        fs::absolute(path::join(kernels.empty() ? users_kernels() : kernels, lower(folder) + "/kernel.json"));
    if (fs::exists(file) && !contains(read_file(file), json_quoted(run_prefix(prefix)[0]))) {
        throw Error(Exit::failure, fmt::format("cannot write {}: it is another environment's kernel", file),
                    "choose another --name, or remove that one with `jupyter kernelspec remove`");
    }
    require_ipykernel(activation, python);
    Strings command = run_prefix(prefix);
    append(command, {python, "-m", "ipykernel_launcher", "-f", "{connection_file}"});
    const Json spec{{"argv", command},
                    {"display_name", fmt::format("Python ({})", name)},
                    {"language", "python"},
                    {"metadata", {{"debugger", true}}}};
    replace_file(file, dump_json(spec, 1) + "\n");
    return file;
}

} // namespace envpack
