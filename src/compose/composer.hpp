#pragma once

#include "compose/draft.hpp"
#include "manifest/manifest.hpp"
#include "resolve/lock.hpp"

namespace envpack {

/// Adds packages to a draft, in the order in which they would be installed. A package's files go where its
/// own installer would put them, less those that match `exclude`.
class Composer {
public:
    Composer(Draft& draft, const LayerStore& store, Strings exclude)
        : m_draft(draft), m_store(store), m_exclude(std::move(exclude)) {}

    /// Comes first, since other packages' places depend on it.
    void set_python(const CondaPin& pin, const Layer& layer);
    void add_conda(const CondaPin& pin, const LayerPtr& layer, bool requested);
    /// `pin` is the wheel, or the source that it was built from.
    void add_wheel(const Artifact& pin, const LayerPtr& layer, bool requested);
    void add_archive(const Artifact& pin, const LayerPtr& layer, const ArchiveLayout& layout);
    void add_files(const FilesSpec& request);

private:
    bool is_excluded(std::string_view path) const;
    void place(Package& package, const LayerPtr& layer, Placement placement);
    const Python& python_for(const Package& package) const;

    Draft& m_draft;
    const LayerStore& m_store;
    Strings m_exclude;
};

} // namespace envpack
