#pragma once

#include "bundle/plan.hpp"

#include <deque>

namespace envpack {

/// An ELF file in a process.
struct LoadedObject {
    std::string path; ///< by which it was found; its folder is its $ORIGIN
    const PlannedFile* file;
    const LoadedObject* loader; ///< the one that needed it

    const ElfFacts& elf() const { return *file->entry->elf; }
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
    std::vector<NeededEntry> needs; ///< of the root, and of all that it brings in
};

/// glibc's search for libraries, on a prefix that is only planned, with the environment active: the RPATHs of
/// the file and of those that loaded it, unless it has a RUNPATH; LD_LIBRARY_PATH; its RUNPATH; the host.
class Loader {
public:
    Loader(const Index& index, const Plan& plan);

    /// Starts the program at `path`, or opens the library there from the environment's Python.
    LinkMap load(const std::string& path) const;
    /// Nothing unless `path` leads to an ELF file.
    const PlannedFile* elf_at(const std::string& path) const;

    /// Links that the plan does not have yet.
    std::map<std::string, const PlannedFile*> links;

private:
    void load_into(LinkMap& process, const std::string& path, const LoadedObject* loader) const;
    /// Adds the library to the process unless it is there already. Null if the host must supply it.
    const LoadedObject* load_needed(LinkMap& process, const LoadedObject& by, const std::string& name) const;
    Strings search_folders(const LoadedObject& by) const;
    /// The path at which `by` finds the library, if that is in the prefix.
    std::optional<std::string> search(const LoadedObject& by, const std::string& name) const;

    const Plan& m_plan;
    std::string m_python;
    Strings m_library_path;
};

/// `file` must be an ELF file. Its name counts, because some libraries name an interpreter too.
bool is_program(const PlannedFile& file);

} // namespace envpack
