#include "audit/loader.hpp"

#include "activate/activation.hpp"
#include "base/path.hpp"

namespace envpack {
namespace {

constexpr std::string_view origin_token = "$ORIGIN";

/// Whether the loader takes an object that the process already has for the library `name`.
bool answers_to(const LoadedObject& object, const std::string& name) {
    const std::string& soname = object.elf().soname;
    if (soname == name) {
        return true;
    }
    // A library is also known by the name that it was loaded under. A forwarder has no SONAME, and must not
    // pass for the library that it loads.
    const bool is_library = object.loader != nullptr;
    return is_library && !soname.empty() && path::name(object.path) == name;
}

} // namespace

Strings LoadedObject::folders_in(const Strings& search_path) const {
    const std::string& placeholder = file->entry->patches.placeholder;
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

Loader::Loader(const Index& index, const Plan& plan) : m_plan(plan) {
    const PlannedFile* python = index.python ? elf_at(index.python->executable) : nullptr;
    if (python != nullptr) {
        m_python = python->path;
    }
    const std::string root = "/prefix"; // any will do, since only the folders below it are kept
    const Activation activation = make_activation(root, index.name, index.variables, index.target.layout());
    for (const auto& folder : words(activation.prepend.at("LD_LIBRARY_PATH"), ":")) {
        if (path::within(folder, root)) {
            m_library_path.push_back(path::relative(path::normal(folder), root));
        }
    }
}

const PlannedFile* Loader::elf_at(const std::string& path) const {
    const auto link = links.find(path);
    const PlannedFile* file = link != links.end() ? link->second : m_plan.resolve(path);
    if (file == nullptr || !file->entry->elf) {
        return nullptr;
    }
    return file;
}

Strings Loader::search_folders(const LoadedObject& by) const {
    Strings folders;
    if (by.elf().runpath.empty()) {
        for (const LoadedObject* object = &by; object != nullptr; object = object->loader) {
            if (object->elf().runpath.empty()) {
                append(folders, object->folders_in(object->elf().rpath));
            }
        }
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
    for (const auto& folder : search_folders(by)) {
        std::string candidate = path::join(folder, name);
        if (elf_at(candidate) != nullptr) {
            return candidate;
        }
    }
    return std::nullopt;
}

const LoadedObject* Loader::load_needed(LinkMap& process, const LoadedObject& by,
                                        const std::string& name) const {
    for (const LoadedObject& object : process.objects) {
        if (answers_to(object, name)) {
            return &object;
        }
    }
    const std::optional<std::string> place = search(by, name);
    if (!place) {
        return nullptr;
    }
    const PlannedFile* file = elf_at(*place);
    for (const LoadedObject& object : process.objects) {
        if (object.file == file) { // it was loaded under another name
            return &object;
        }
    }
    process.objects.push_back({.path = *place, .file = file, .loader = &by});
    return &process.objects.back();
}

void Loader::load_into(LinkMap& process, const std::string& path, const LoadedObject* loader) const {
    const size_t root_number = process.objects.size();
    process.objects.push_back({.path = path, .file = elf_at(path), .loader = loader});
    process.root = &process.objects.back();
    process.needs.clear();
    // The list grows as it is read, so the search is breadth first, as glibc's is.
    for (size_t next = root_number; next < process.objects.size(); ++next) {
        const LoadedObject& by = process.objects[next];
        for (const auto& name : by.elf().needed) {
            const LoadedObject* found = load_needed(process, by, name);
            process.needs.push_back({.by = &by, .name = name, .found = found});
        }
    }
}

LinkMap Loader::load(const std::string& path) const {
    LinkMap process;
    const PlannedFile* file = elf_at(path);
    if (file == nullptr) {
        return process;
    }
    if (is_program(*file)) {
        load_into(process, file->path, nullptr);
        return process;
    }
    if (!m_python.empty()) {
        load_into(process, m_python, nullptr);
    }
    load_into(process, path, process.root);
    return process;
}

bool is_program(const PlannedFile& file) {
    return !file.entry->elf->interpreter.empty() && !contains(path::name(file.path), ".so");
}

} // namespace envpack
