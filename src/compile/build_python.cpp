#include "compile/build_python.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "compose/clobbers.hpp"
#include "compose/composer.hpp"
#include "install/install.hpp"
#include "resolve/pinned_layers.hpp"

namespace envpack {
namespace {

/// Empty if it runs.
std::string fault_of(const std::string& program) {
    try {
        const ProcessResult outcome =
            run_process({{program, "-I", "-c", "import importlib.util, marshal; print('runs')"}, {}});
        return outcome.ok() && outcome.out == "runs\n" ? "" : "it " + outcome.summary(3);
    } catch (const Error& error) {
        return error.what();
    }
}

} // namespace

BuildPython::BuildPython(BuildContext& context, const std::vector<CondaPin>& pins)
    : m_context(context), m_pins(closure(pins, {"python"}, "pip")) {}

std::string BuildPython::install_at(const std::string& prefix) {
    PinnedLayers layers(m_context);
    for (const CondaPin* one : m_pins) {
        layers.add(*one);
    }
    layers.make();
    const report::Silence silence; // the user hears of these packages when the real bundle is made
    Draft draft{{"python"}};
    Composer composer(draft, m_context.layers, {});
    composer.set_python(pin(), *layers.of(pin()));
    for (const CondaPin* one : m_pins) {
        composer.add_conda(*one, layers.of(*one), false);
    }
    settle_clobbers(draft);
    auto file = std::make_unique<File>(File::scratch(m_context.cache.folder("tmp")));
    write_bundle(*file, draft.index, draft.contents(nullptr), m_context.workers);
    try {
        install(Bundle(std::move(file), "Python"), {prefix, false, Sync::no}, m_context.workers);
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

const std::string& BuildPython::program() {
    if (m_program) {
        return *m_program;
    }
    std::string identity = m_context.cache.root(); // it does not survive a move
    for (const CondaPin* one : m_pins) {
        identity += one->sha256.hex();
    }
    const std::string prefix =
        path::join(m_context.cache.folder("tools"), "python-" + sha256(identity).hex().substr(0, 16));
    const std::string program = prefix + "/bin/python";
    const FileLock lock = FileLock::hold(prefix + ".lock", "another build's Python");
    std::string fault = fault_of(program);
    if (!fault.empty()) {
        fs::remove_tree(prefix);
        fault = install_at(prefix);
        fault = fault.empty() ? fault_of(program) : fault;
    }
    fs::touch(prefix);
    if (!fault.empty()) {
        report::warn(fmt::format("this machine cannot run the target's Python {}: {}", pin().version, fault),
                     "install will compile the bytecode instead, and no sdist can be built");
    }
    return m_program.emplace(fault.empty() ? program : "");
}

PythonProvider python_provider(BuildContext& context) {
    return [&context](const std::vector<CondaPin>& pins) { return BuildPython(context, pins).program(); };
}

} // namespace envpack
