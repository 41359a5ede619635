#include "resolve/solver.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "host/host_libraries.hpp"

namespace envpack {

namespace {

std::string beside_the_program(const std::string& name) {
    return path::join(path::parent(path::parent(fs::own_program())), name);
}

} // namespace

std::optional<std::string> find_solver(const std::string& name) {
    const std::string bundled = beside_the_program("libexec/envpack/" + name);
    return fs::is_program(bundled) ? bundled : find_program(name, variable("PATH"));
}

Command solver_command(const std::string& name, const Strings& arguments) {
    const auto program = find_solver(name);
    if (!program) {
        throw Error(Exit::failure,
                    fmt::format("cannot run {}: it is neither in libexec/envpack nor on PATH", name),
                    "install it; envpack's scripts/setup does");
    }
    Command command{{fs::absolute(*program)}};
    append(command.arguments, arguments);
    std::erase_if(command.environment, [](const auto& entry) {
        return has(
            {"CONDA", "CONDARC", "MAMBA", "MAMBARC", "UV", "PIP", "VIRTUAL", "PYTHONHOME", "PYTHONPATH"},
            before(entry.first, "_"));
    });
    command.environment["NO_COLOR"] = "1";
    if (const std::string own = beside_the_program("lib/envpack");
        fs::is_folder(own) && !HostLibraries().find("libgcc_s.so.1")) {
        command.environment["LD_LIBRARY_PATH"] = own; // uv needs that one library, which a bare system lacks
    }
    return command;
}

} // namespace envpack
