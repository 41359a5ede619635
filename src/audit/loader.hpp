#pragma once

#include "bundle/plan.hpp"

#include <deque>
#include <functional>

namespace envpack {

/// An ELF file in a process.
struct LoadedObject {
    std::string path; ///< by which it was found; its folder is its $ORIGIN
    const PlannedFile* file;
    const LoadedObject* loader; ///< the one that needed it
    /// The folders of its own RPATH and of those of the files that loaded it, each once.
    Strings rpath_folders = {};

    const BinaryFacts& elf() const { return *file->entry->binary; }
    /// The folders of an RPATH or RUNPATH of this file that lie in the prefix.
    Strings folders_in(const Strings& search_path) const;
};

/// One DT_NEEDED entry.
struct NeededEntry {
    const LoadedObject* by;
    std::string name;
    const LoadedObject* found; ///< none if the host must supply it
};

/// The ELF files of one process.
struct LinkMap {
    std::deque<LoadedObject> objects;
    const LoadedObject* root = nullptr;
    std::vector<NeededEntry> needs;                     ///< of the root, and of all that it brings in
    std::map<std::string, const LoadedObject*> by_name; ///< what a DT_NEEDED entry gets without a search
    std::map<const PlannedFile*, const LoadedObject*> by_file;
};

/// glibc's search for libraries, on a prefix that is only planned, with the environment active: the RPATHs of
/// the file and of those that loaded it, unless it has a RUNPATH; LD_LIBRARY_PATH; its RUNPATH; the host.
class Loader {
public:
    Loader(const Index& index, const Plan& plan);

    /// Whether to load what a library needs. What the root needs is always loaded.
    using Descend = std::function<bool(const LoadedObject&)>;

    /// Starts the program at `path`, or opens the library there from the environment's Python.
    LinkMap load(const std::string& path, const Descend& descend) const;
    /// The same, as far as the file's own needs, which the loader meets before any others.
    LinkMap load_own_needs(const std::string& path) const;
    /// How many entries and folders it has looked at so far.
    size_t steps() const { return m_steps; }
    /// Nothing unless `path` leads to an ELF file.
    const PlannedFile* elf_at(const std::string& path) const;

    /// Links that the plan does not have yet. Each has the name of one of its files or links.
    std::map<std::string, const PlannedFile*> links;

private:
    void load_into(LinkMap& process, const std::string& path, const LoadedObject* loader,
                   const Descend& descend) const;
    /// Adds the library to the process unless it is there already. Null if the host must supply it.
    const LoadedObject* load_needed(LinkMap& process, const LoadedObject& by, const std::string& name) const;
    Strings search_folders(const LoadedObject& by) const;
    /// The path at which `by` finds the library, if that is in the prefix.
    std::optional<std::string> search(const LoadedObject& by, const std::string& name) const;

    const Plan& m_plan;
    std::string m_python;
    Strings m_library_path;
    std::set<std::string_view> m_names; ///< of the plan's ELF files and links
    mutable size_t m_steps = 0;
};

/// The folders of the prefix that activation puts on LD_LIBRARY_PATH.
Strings library_path_of(const Index& index);

/// `file` must be an ELF file. Its name counts, because some libraries name an interpreter too.
bool is_program(const PlannedFile& file);

} // namespace envpack
