#pragma once

#include "resolve/build_context.hpp"
#include "resolve/python_provider.hpp"

namespace envpack {

/// The target's own Python, installed in the cache, where it compiles bytecode and builds wheels.
class BuildPython {
public:
    /// Of no use unless `pins` hold one named python.
    BuildPython(BuildContext& context, const std::vector<CondaPin>& pins);

    const CondaPin& pin() const { return *m_pins.back(); }
    /// Installs it on first use. Empty, after a warning, if this machine cannot run it.
    const std::string& program();

private:
    std::string install_at(const std::string& prefix);

    BuildContext& m_context;
    std::vector<const CondaPin*> m_pins; ///< Python is the last
    std::optional<std::string> m_program;
};

/// Installs a `BuildPython` whenever it is asked for one. `context` must outlive it.
PythonProvider python_provider(BuildContext& context);

} // namespace envpack
