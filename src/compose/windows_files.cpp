#include "compose/windows_files.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "compose/target_files.hpp"
#include "known/cuda_libraries.hpp"
#include "package/zip_writer.hpp"

namespace envpack {
namespace {

/// The first spelling of each path wins.
class Speller {
public:
    const std::string& spelling_of(std::string_view path) {
        const std::string key = path::folded(path);
        if (const auto known = m_spellings.find(key); known != m_spellings.end()) {
            return known->second;
        }
        const std::string_view folder = path::parent(path);
        std::string spelling =
            folder.empty() ? std::string(path) : path::join(spelling_of(folder), path::name(path));
        return m_spellings[key] = std::move(spelling);
    }

private:
    std::map<std::string, std::string> m_spellings;
};

void respell(LayerUse& use, const Layer& layer, Speller& speller, std::map<std::string, Digest>& of_package) {
    for (const FileEntry& entry : layer.table) {
        if (use.placement.omit.contains(entry.path)) {
            continue;
        }
        const std::string placed = use.placement.place(entry.path);
        std::string spelled = speller.spelling_of(placed);
        const bool is_another_file =
            of_package.try_emplace(spelled, entry.sha256).first->second != entry.sha256;
        if (is_another_file) {
            spelled = placed;
        }
        if (spelled != placed) {
            use.placement.moves[entry.path] = spelled;
        }
    }
}

} // namespace

std::string windows_launcher(const EntryPoint& entry, Interface kind, const Platform& platform,
                             const std::string& scratch_folder) {
    const fs::TempFolder folder(scratch_folder);
    ZipWriter zip(folder / "script.zip");
    zip.add({.path = "__main__.py"}, entry_point_script(entry, "python"));
    zip.close();
    const std::string_view stub = kind == Interface::graphical ? "graphical-launcher.exe" : "launcher.exe";
    return fmt::format("{}{}\n{}", read_file(require_target_file(platform, stub)), line_for_own_python(kind),
                       read_file(folder / "script.zip"));
}

void fold_letter_case(Draft& draft) {
    const Layout& layout = draft.index.target.layout();
    Strings own{std::string(state_folder),
                std::string(conda_meta_folder),
                layout.libraries,
                layout.python,
                layout.site_packages(""),
                std::string(activate_hooks_folder),
                std::string(deactivate_hooks_folder)};
    append(own, layout.activation_scripts);
    Speller speller;
    for (const auto& path : own) {
        speller.spelling_of(path);
    }
    for (Package& package : draft.index.packages) {
        std::map<std::string, Digest> contents;
        for (LayerUse& use : package.layers) {
            respell(use, draft.layer(use), speller, contents);
        }
    }
}

void add_dll_folders(Draft& draft) {
    if (!draft.index.python) {
        return;
    }
    const std::string of_nvidia = path::join(draft.index.python->site_packages, nvidia_wheels_folder);
    const Plan plan = draft.plan();
    Strings folders;
    for (const PlannedFile& file : plan.files) {
        if (file.entry->binary && path::within(file.path, of_nvidia)) {
            add_unique(folders, "{prefix}\\" + replace_all(path::parent(file.path), "/", "\\"));
        }
    }
    if (!folders.empty()) {
        std::string& search_path = draft.index.variables["PATH"];
        Strings all = words(search_path, ";");
        append(all, folders);
        search_path = join(all, ";");
    }
}

} // namespace envpack
