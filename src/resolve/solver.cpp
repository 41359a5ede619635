#include "resolve/solver.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "host/host_libraries.hpp"

namespace envpack {
namespace {

/// uv needs libgcc_s, which a bare system lacks. envpack's installation may carry a copy.
void supply_libgcc(Variables& environment) {
    const std::string own_libraries = in_own_installation("lib/envpack");
    if (fs::is_folder(own_libraries) && !HostLibraries().find("libgcc_s.so.1")) {
        environment["LD_LIBRARY_PATH"] = own_libraries;
    }
}

} // namespace

std::string in_own_installation(const std::string& relative) {
    const std::string program = fs::own_program();
    const std::string_view programs_folder = path::parent(program);
    return path::join(path::parent(programs_folder), relative);
}

bool configures_a_solver(std::string_view variable_name) {
    const std::string_view first_word = before(variable_name, "_");
    return has({"CONDA", "CONDARC", "MAMBA", "MAMBARC", "UV", "PIP", "VIRTUAL", "PYTHONHOME", "PYTHONPATH"},
               first_word);
}

std::optional<std::string> find_solver(const std::string& name) {
    std::string bundled = in_own_installation("libexec/envpack/" + name);
    if (fs::is_program(bundled)) {
        return bundled;
    }
    return find_program(name, variable("PATH"));
}

Command solver_command(const std::string& name, const Strings& arguments) {
    const std::optional<std::string> program = find_solver(name);
    if (!program) {
        throw Error(Exit::failure,
                    fmt::format("cannot run {}: it is neither in libexec/envpack nor on PATH", name),
                    "install it; envpack's scripts/setup does");
    }
    Command command{.arguments = {fs::absolute(*program)}};
    append(command.arguments, arguments);
    std::erase_if(command.environment, [](const auto& entry) { return configures_a_solver(entry.first); });
    command.environment["NO_COLOR"] = "1";
    supply_libgcc(command.environment);
    return command;
}

} // namespace envpack
