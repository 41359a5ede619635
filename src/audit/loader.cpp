#include "audit/loader.hpp"

#include "activate/activation.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack {

Strings LoadedObject::folders_in(const Strings& search_path) const {
    const std::string& placeholder = file->entry->patches.placeholder;
    Strings folders;
    for (const auto& written : search_path) {
        const std::string element = replace_all(written, "${ORIGIN}", "$ORIGIN");
        if (element.starts_with("$ORIGIN")) {
            folders.push_back(path::normal(path::join(path::parent(path), "." + element.substr(7))));
        } else if (!placeholder.empty() && element.starts_with(placeholder)) {
            folders.push_back(path::normal("." + element.substr(placeholder.size())));
        }
    }
    return folders;
}

Loader::Loader(const Index& index, const Plan& plan) : m_plan(plan) {
    if (const PlannedFile* python = index.python ? elf_at(index.python->executable) : nullptr) {
        m_python = python->path;
    }
    const std::string root = "/prefix";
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
    return file != nullptr && file->entry->elf ? file : nullptr;
}

std::string Loader::search(const LoadedObject& by, const std::string& name) const {
    if (contains(name, "/")) {
        const Strings found = by.folders_in({name});
        return !found.empty() && elf_at(found[0]) != nullptr ? found[0] : "";
    }
    Strings folders;
    for (const LoadedObject* one = &by; by.elf().runpath.empty() && one != nullptr; one = one->loader) {
        append(folders, one->elf().runpath.empty() ? one->folders_in(one->elf().rpath) : Strings());
    }
    append(folders, m_library_path);
    append(folders, by.folders_in(by.elf().runpath));
    for (const auto& folder : folders) {
        if (std::string candidate = path::join(folder, name); elf_at(candidate) != nullptr) {
            return candidate;
        }
    }
    return {};
}

void Loader::load_into(LinkMap& process, const std::string& path, const LoadedObject* loader) const {
    auto& objects = process.objects;
    process.needs.clear();
    process.root = &objects.emplace_back(LoadedObject{path, elf_at(path), loader});
    for (size_t next = objects.size() - 1; next < objects.size(); ++next) { // breadth first, as glibc does
        const LoadedObject& by = objects[next];
        for (const auto& name : by.elf().needed) {
            auto found = std::find_if(objects.begin(), objects.end(), [&](const LoadedObject& one) {
                return one.elf().soname == name ||
                       (one.loader != nullptr && path::name(one.path) == name && !one.elf().soname.empty());
            });
            const std::string place = found == objects.end() ? search(by, name) : "";
            const PlannedFile* file = place.empty() ? nullptr : elf_at(place);
            if (file != nullptr) {
                found = std::find_if(objects.begin(), objects.end(),
                                     [&](const LoadedObject& one) { return one.file == file; });
            }
            const LoadedObject* loaded = found != objects.end() ? &*found
                                         : file != nullptr
                                             ? &objects.emplace_back(LoadedObject{place, file, &by})
                                             : nullptr;
            process.needs.push_back({&by, name, loaded});
        }
    }
}

LinkMap Loader::load(const std::string& path) const {
    LinkMap process;
    const PlannedFile* file = elf_at(path);
    if (file == nullptr) {
        return process;
    }
    const bool program = is_program(*file);
    if (!program && !m_python.empty()) {
        load_into(process, m_python, nullptr);
    }
    load_into(process, program ? file->path : path, process.root);
    return process;
}

bool is_program(const PlannedFile& file) {
    return !file.entry->elf->interpreter.empty() && !contains(path::name(file.path), ".so");
}

} // namespace envpack
