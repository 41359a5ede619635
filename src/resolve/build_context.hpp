#pragma once

#include "package/layer_store.hpp"
#include "resolve/sources.hpp"

namespace envpack {

/// What every step on the build machine works with.
class BuildContext {
public:
    BuildContext(const Manifest& wishes, Offline offline, Workers& threads)
        : manifest(wishes), workers(threads), layers(cache.folder("layers"), cache.folder("tmp"), threads),
          m_offline(offline) {}

    const Manifest& manifest;
    Workers& workers;
    const Cache cache;
    const LayerStore layers;

    /// Made on first use, which is by the main thread: a build from the cache needs neither the solvers nor
    /// the user's configuration.
    Sources& sources() { return m_sources ? *m_sources : m_sources.emplace(manifest, cache, m_offline); }

private:
    Offline m_offline;
    std::optional<Sources> m_sources;
};

/// Runs `work`, and again for as long as it trips over damaged layers in the cache, which are removed.
void with_repairs(const std::function<void()>& work);

} // namespace envpack
