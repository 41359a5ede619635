#pragma once

#include "package/layer_store.hpp"
#include "resolve/sources.hpp"

#include <functional>

namespace envpack {

/// What every step on the build machine works with.
class BuildContext {
public:
    BuildContext(const Manifest& to_build, Offline offline, Workers& threads)
        : manifest(to_build), workers(threads),
          layers(cache.folder("layers"), cache.folder("tmp"), threads, to_build.target.platform()),
          m_offline(offline) {}

    const Manifest& manifest;
    Workers& workers;
    const Cache cache;
    const LayerStore layers;

    /// Made on first use, because a build from the cache needs neither the solvers nor the user's
    /// configuration. The first call must come from the main thread.
    Sources& sources();
    /// For packages that run on this machine. It is this very one, unless the target is another platform.
    BuildContext& for_builder();

private:
    Offline m_offline;
    std::optional<Sources> m_sources;
    std::optional<Manifest> m_builders_manifest;
    std::unique_ptr<BuildContext> m_builders;
};

/// Runs `work`. Each time that it meets a damaged layer in the cache, removes that layer and runs it again.
void with_repairs(const std::function<void()>& work);

} // namespace envpack
