#pragma once

#include "resolve/build_context.hpp"

namespace envpack {

/// Turns pinned files into layers, downloading only those whose layer is not in the cache. A pin is known by
/// its address, so it must outlive this object and stay where it is.
class PinnedLayers {
public:
    explicit PinnedLayers(BuildContext& context) : m_context(context) {}

    void add(const CondaPin& pin);
    void add_wheel(const PipPin& pin);
    void add_archive(const Artifact& pin);

    /// Makes all that were added.
    void make();
    const LayerPtr& of(const Artifact& pin) const { return m_jobs.at(&pin).layer; }

private:
    struct Job {
        const Artifact* pin = nullptr;
        std::string recipe;                 ///< the layer's key in the cache
        std::function<Download()> download; ///< asked only if the layer is not in the cache
        std::function<void(const std::string& file, LayerWriter&)> convert;
        LayerPtr layer = {};
    };

    /// Gives each job its layer from the cache. Returns the jobs that are left, largest first.
    std::vector<Job*> take_cached_layers();
    void download_files(const std::vector<Job*>& jobs);
    void convert_files(const std::vector<Job*>& jobs);

    BuildContext& m_context;
    std::map<const Artifact*, Job> m_jobs;
};

} // namespace envpack
