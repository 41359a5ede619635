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

BuildPython::BuildPython(BuildContext& context, const std::vector<CondaPin>& pins)
    : m_context(context), m_pins(closure(pins, {"python"}, /*except=*/"pip")) {}

std::string BuildPython::prefix_in_cache() const {
    constexpr size_t hash_length = 16;
    // An installed Python does not survive a move, so the cache's own path is part of its identity.
    std::string identity = m_context.cache.root();
    for (const CondaPin* package : m_pins) {
        identity += package->sha256.hex();
    }
    const std::string hash = sha256(identity).hex().substr(0, hash_length);
    return path::join(m_context.cache.folder("tools"), "python-" + hash);
}

std::optional<std::string> BuildPython::install_at(const std::string& prefix) {
    PinnedLayers layers(m_context);
    for (const CondaPin* package : m_pins) {
        layers.add(*package);
    }
    layers.make();

    const report::Silence silence; // the user hears of these packages when the real bundle is made
    Draft draft{.index = {.name = "python", .target = {.subdir = native_platform().subdir}}};
    Composer composer(draft, m_context.layers, /*exclude=*/{});
    composer.set_python(pin(), *layers.of(pin()));
    for (const CondaPin* package : m_pins) {
        composer.add_conda(*package, layers.of(*package), /*requested=*/false);
    }
    settle_clobbers(draft);

    auto file = std::make_unique<File>(File::scratch(m_context.cache.folder("tmp")));
    write_bundle(*file, draft.index, draft.contents(nullptr), m_context.workers);
    try {
        const Bundle bundle(std::move(file), "Python");
        install(bundle, {.prefix = prefix, .run_scripts = false, .sync = Sync::no}, m_context.workers);
    } catch (const Error& error) {
        return error.what();
    }
    return std::nullopt;
}

std::optional<std::string> BuildPython::ensure_installed(const std::string& prefix) {
    if (!python_failure(prefix)) {
        return std::nullopt;
    }
    fs::remove_tree(prefix);
    std::optional<std::string> install_failure = install_at(prefix);
    if (install_failure) {
        return install_failure;
    }
    return python_failure(prefix);
}

const std::string& BuildPython::program() {
    if (m_program) {
        return *m_program;
    }
    const std::string prefix = prefix_in_cache();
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

PythonProvider python_provider(BuildContext& context) {
    return [&context](const std::vector<CondaPin>& pins) { return BuildPython(context, pins).program(); };
}

} // namespace envpack
