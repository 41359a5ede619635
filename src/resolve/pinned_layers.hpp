#pragma once

#include "resolve/build_context.hpp"

namespace envpack {

/// Turns pinned files into layers, downloading only those whose layer is not in the cache.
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
        std::string recipe;
        std::function<Download()> wanted;
        std::function<void(const std::string& file, LayerWriter&)> convert;
        LayerPtr layer = {};
    };

    BuildContext& m_context;
    std::map<const Artifact*, Job> m_jobs;
};

} // namespace envpack
