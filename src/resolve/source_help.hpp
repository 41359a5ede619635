#pragma once

#include "resolve/deferred_sources.hpp"

namespace envpack {

/// What a solve needs in order to run the code of source packages. `compile/` supplies these functions, since
/// installing an environment takes folders that `resolve/` may not include.
struct SourceHelp {
    /// The path of the lock's Python, installed on this machine. It is empty if this
    /// machine cannot run it.
    std::function<std::string(const Lock& lock)> python;
    /// Asks a source's build backend, with the other packages of `lock` installed.
    std::function<SourceMetadata(const PipPin& source, const Lock& lock)> metadata;
    DeferredSources::Guesser recorded_requirements;
};

} // namespace envpack
