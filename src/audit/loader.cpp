#include "audit/loader.hpp"

#include "activate/activation.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::string_view origin_token = "$ORIGIN";

/// Of two objects with one name or one file, the loader takes the first.
const LoadedObject& add_object(LinkMap& process, const std::string& path, const PlannedFile* file,
                               const LoadedObject* loader) {
    process.objects.push_back({.path = path, .file = file, .loader = loader});
    LoadedObject& object = process.objects.back();
    if (object.elf().runpath.empty()) {
        object.rpath_folders = object.folders_in(object.elf().rpath);
    }
    if (loader != nullptr) {
        const Strings own = object.rpath_folders;
        std::ranges::copy_if(loader->rpath_folders, std::back_inserter(object.rpath_folders),
                             [&](const std::string& folder) { return !has(own, folder); });
    }
    process.by_file.try_emplace(file, &object);
    // A library is also known by the name that it was loaded under. A forwarder has no SONAME, and must not
    // pass for the library that it loads.
    const std::string& soname = object.elf().soname;
    if (!soname.empty()) {
        process.by_name.try_emplace(soname, &object);
        if (loader != nullptr) {
            process.by_name.try_emplace(std::string(path::name(path)), &object);
        }
    }
    return object;
}

bool descend_always(const LoadedObject& /*library*/) {
    return true;
}

} // namespace

Strings LoadedObject::folders_in(const Strings& search_path) const {
    const std::string& placeholder = file->entry->patches->placeholder;
    Strings folders;
    for (const auto& written : search_path) {
        const std::string element = replace_all(written, "${ORIGIN}", origin_token);
        if (element.starts_with(origin_token)) {
            const std::string from_origin = "." + element.substr(origin_token.size());
            folders.push_back(path::normal(path::join(path::parent(path), from_origin)));
        } else if (!placeholder.empty() && element.starts_with(placeholder)) {
            const std::string from_prefix = "." + element.substr(placeholder.size());
            folders.push_back(path::normal(from_prefix));
        }
    }
    return folders;
}

Strings library_path_of(const Index& index) {
    const std::string root = "/prefix"; // any will do, since only the folders below it are kept
    const Activation activation = make_activation(root, index.name, index.variables, index.target.layout());
    Strings folders;
    for (const auto& folder : words(activation.prepend.at("LD_LIBRARY_PATH"), ":")) {
        if (path::within(folder, root)) {
            folders.push_back(path::relative(path::normal(folder), root));
        }
    }
    return folders;
}

Loader::Loader(const Index& index, const Plan& plan) : m_plan(plan), m_library_path(library_path_of(index)) {
    const PlannedFile* python = index.python ? elf_at(index.python->executable) : nullptr;
    if (python != nullptr) {
        m_python = python->path;
    }
    for (const PlannedFile& file : plan.files) {
        if (file.entry->binary || file.entry->type == FileType::link) {
            m_names.insert(path::name(file.path));
        }
    }
}

const PlannedFile* Loader::elf_at(const std::string& path) const {
    const auto link = links.find(path);
    const PlannedFile* file = link != links.end() ? link->second : m_plan.resolve(path);
    if (file == nullptr || !file->entry->binary) {
        return nullptr;
    }
    return file;
}

Strings Loader::search_folders(const LoadedObject& by) const {
    Strings folders;
    if (by.elf().runpath.empty()) {
        folders = by.rpath_folders;
    }
    append(folders, m_library_path);
    append(folders, by.folders_in(by.elf().runpath));
    return folders;
}

std::optional<std::string> Loader::search(const LoadedObject& by, const std::string& name) const {
    if (contains(name, "/")) { // a path is expanded as an RPATH is, and not searched for
        const Strings expanded = by.folders_in({name});
        if (expanded.empty() || elf_at(expanded.front()) == nullptr) {
            return std::nullopt;
        }
        return expanded.front();
    }
    if (!m_names.contains(name)) {
        return std::nullopt;
    }
    for (const auto& folder : search_folders(by)) {
        ++m_steps;
        std::string candidate = path::join(folder, name);
        if (elf_at(candidate) != nullptr) {
            return candidate;
        }
    }
    return std::nullopt;
}

const LoadedObject* Loader::load_needed(LinkMap& process, const LoadedObject& by,
                                        const std::string& name) const {
    ++m_steps;
    const auto named = process.by_name.find(name);
    if (named != process.by_name.end()) {
        return named->second;
    }
    const std::optional<std::string> place = search(by, name);
    if (!place) {
        return nullptr;
    }
    const PlannedFile* file = elf_at(*place);
    const auto under_another_name = process.by_file.find(file);
    if (under_another_name != process.by_file.end()) {
        return under_another_name->second;
    }
    return &add_object(process, *place, file, &by);
}

void Loader::load_into(LinkMap& process, const std::string& path, const LoadedObject* loader,
                       const Descend& descend) const {
    const size_t root_number = process.objects.size();
    process.root = &add_object(process, path, elf_at(path), loader);
    process.needs.clear();
    // The list grows as it is read, so the search is breadth first, as glibc's is.
    for (size_t next = root_number; next < process.objects.size(); ++next) {
        const LoadedObject& by = process.objects[next];
        if (next != root_number && !descend(by)) {
            continue;
        }
        for (const auto& name : by.elf().needed) {
            const LoadedObject* found = load_needed(process, by, name);
            process.needs.push_back({.by = &by, .name = name, .found = found});
        }
    }
}

LinkMap Loader::load(const std::string& path, const Descend& descend) const {
    LinkMap process;
    const PlannedFile* file = elf_at(path);
    if (file == nullptr) {
        return process;
    }
    if (is_program(*file)) {
        load_into(process, file->path, nullptr, descend);
        return process;
    }
    if (!m_python.empty()) {
        load_into(process, m_python, nullptr, descend_always);
    }
    load_into(process, path, process.root, descend);
    return process;
}

LinkMap Loader::load_own_needs(const std::string& path) const {
    return load(path, [](const LoadedObject& /*library*/) { return false; });
}

bool is_program(const PlannedFile& file) {
    return !file.entry->binary->interpreter.empty() && !contains(path::name(file.path), ".so");
}

} // namespace envpack
