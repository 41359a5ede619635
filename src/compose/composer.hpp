#pragma once

#include "compose/draft.hpp"
#include "manifest/manifest.hpp"
#include "package/local_files.hpp"
#include "resolve/lock.hpp"

namespace envpack {

/// Adds packages to a draft, in the order in which they would be installed. A package's files go where its
/// own installer would put them, less those that match `exclude`.
class Composer {
public:
    Composer(Draft& draft, const LayerStore& store, Strings exclude)
        : m_draft(draft), m_store(store), m_exclude(std::move(exclude)) {}

    /// Must be called first, since the places of other packages' files depend on it.
    void set_python(const CondaPin& pin, const Layer& layer);
    void add_conda(const CondaPin& pin, const LayerPtr& layer, bool requested);
    /// `pin` is the wheel, or the source that it was built from.
    /// `direct_url` is the text of its direct_url.json, if it gets one.
    void add_wheel(const Artifact& pin, const LayerPtr& layer, bool requested, const std::string& direct_url);
    void add_archive(const Artifact& pin, const LayerPtr& layer, const ArchiveLayout& archive_layout);
    void add_files(const FilesSpec& spec, const BundlingRules& rules);

private:
    const Layout& layout() const { return m_draft.index.target.layout(); }
    bool is_excluded(std::string_view path) const;
    /// Gives the package a layer, less the files that are excluded.
    void place(Package& package, const LayerPtr& layer, Placement placement = {});
    /// For an archive that turns out to be a conda package.
    void add_conda_archive(const Artifact& archive, const LayerPtr& layer);
    /// Fails, naming `package`, if the environment has no Python.
    const Python& python_for(const Package& package) const;

    Draft& m_draft;
    const LayerStore& m_store;
    Strings m_exclude;
};

} // namespace envpack
