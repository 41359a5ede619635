#pragma once

#include "resolve/build_context.hpp"

namespace envpack {

/// The target's own Python, or for another platform the lock's `builder_python`. It is installed in the
/// cache, where it compiles bytecode and builds wheels.
class BuildPython {
public:
    /// `pin` may be called only if `program` is not empty.
    BuildPython(BuildContext& context, const Lock& lock);

    const CondaPin& pin() const { return *m_pins.back(); }
    /// Installs it on first use. Empty, after a warning, if this machine cannot run it.
    const std::string& program();

private:
    /// Installs it, unless it is there and runs. Returns the reason if it then does not run.
    std::optional<std::string> ensure_installed(const std::string& prefix);

    BuildContext& m_context;
    std::vector<const CondaPin*> m_pins; ///< what Python needs, and then Python itself
    std::optional<std::string> m_program;
};

} // namespace envpack
