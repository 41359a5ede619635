#include "compile/build_python.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "base/report.hpp"
#include "compile/build_prefix.hpp"

namespace envpack {
namespace {

std::string interpreter_in(const std::string& prefix) {
    return path::join(prefix, native_layout().python);
}

/// Why the Python in `prefix` does not run. Nothing if it does.
std::optional<std::string> python_failure(const std::string& prefix) {
    constexpr size_t lines_shown = 3;
    const Command command{
        .arguments = {interpreter_in(prefix), "-I", "-c", "import importlib.util, marshal; print('runs')"},
        .environment = {}};
    try {
        const ProcessResult result = run_process(command);
        if (result.ok() && result.out == "runs\n") {
            return std::nullopt;
        }
        return "it " + result.summary(lines_shown);
    } catch (const Error& error) {
        return error.what();
    }
}

} // namespace

BuildPython::BuildPython(BuildContext& context, const Lock& lock)
    : m_context(context.for_builder()),
      m_pins(closure(context.manifest.target.is_native() ? lock.conda : lock.builder_python, {"python"},
                     /*except=*/"pip")) {}

std::optional<std::string> BuildPython::ensure_installed(const std::string& prefix) {
    if (!python_failure(prefix)) {
        return std::nullopt;
    }
    fs::remove_tree(prefix);
    try {
        install_for_building(m_context, {.conda = m_pins}, prefix);
    } catch (const InstallFailure& failure) {
        return failure.what();
    }
    return python_failure(prefix);
}

const std::string& BuildPython::program() {
    if (m_program) {
        return *m_program;
    }
    if (m_pins.empty()) {
        report::warn(
            fmt::format("the lock has no Python of the target's version for {}, since no channel had one",
                        native_platform().subdir),
            "install will compile the bytecode instead, and no sdist can be built; `envpack lock MANIFEST "
            "--upgrade` looks again");
        return m_program.emplace();
    }
    const std::string prefix = prefix_in_cache(m_context.cache, "python", m_pins);
    const FileLock lock = FileLock::hold(prefix + ".lock", "another build's Python");
    const std::optional<std::string> failure = ensure_installed(prefix);
    fs::touch(prefix);
    if (failure) {
        report::warn(
            fmt::format("this machine cannot run the target's Python {}: {}", pin().version, *failure),
            "install will compile the bytecode instead, and no sdist can be built");
        m_program = "";
    } else {
        m_program = interpreter_in(prefix);
    }
    return *m_program;
}

} // namespace envpack
