#include "rehearse/bare_root.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "binary/elf.hpp"
#include "known/bare_server.hpp"
#include "platform/platform.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::optional<BinaryFacts> elf_facts_if_readable(const std::string& file) {
    if (!fs::exists(file) || fs::is_folder(file) || !fs::is_readable(file)) {
        return std::nullopt;
    }
    return read_elf(File::open(file));
}

class RootFinder {
public:
    void add_program(const std::string& name) {
        const auto file = find_program(name, join(bare_server::usual_program_folders(), ":"));
        if (file) {
            m_root.mounts.emplace(path::join(bare_server::program_folder, name), *file);
            add_libraries_of(*file);
        }
    }

    /// Returns the folder that it was found in, if it was.
    std::string add_library(const std::string& name) {
        const std::string place = path::join(bare_server::library_folder, name);
        for (const auto& folder : native_platform().system_libraries) {
            const std::string file = path::join(folder, name);
            if (!m_root.mounts.contains(place) && elf_facts_if_readable(file)) {
                m_root.mounts.emplace(place, file);
                add_libraries_of(file);
                return folder;
            }
        }
        return {};
    }

    void add_libraries_of(const std::string& file) {
        const BinaryFacts facts = elf_facts_if_readable(file).value_or(BinaryFacts());
        if (!facts.interpreter.empty()) {
            add_library(std::string(path::name(facts.interpreter)));
        }
        for (const auto& name : facts.needed) {
            add_library(name);
        }
    }

    void add_data(const std::string& place, const std::string& source) {
        if (fs::exists(source) && !is_mounted(place)) {
            m_root.mounts.emplace(place, source);
        }
    }

    /// The interpreter, what it imports from, and the libraries of its standard modules.
    void add_python(const std::string& python) {
        if (!fs::is_program(python)) {
            return; // the installer says so
        }
        const std::string code = "import sys; print(sys.base_prefix, *sys.path, sep='\\n')";
        const ProcessResult listing = run_process({.arguments = {python, "-I", "-c", code}});
        for (const auto& folder : words(listing.out, "\n")) {
            if (path::within(bare_server::program_folder, folder)) {
                continue; // a system's Python shares its prefix with all that the machine has
            }
            add_data(folder, folder);
            for (const auto& name : fs::list_if_folder(folder)) {
                if (name.ends_with(".so")) {
                    add_libraries_of(path::join(folder, name));
                }
            }
        }
        // The virtualenv's link leads to one name, and Python finds its modules from the last.
        const std::string real = fs::real_path(python);
        const std::string link =
            path::join(fs::real_path(std::string(path::parent(python))), path::name(python));
        add_data(real, real);
        add_libraries_of(real);
        if (!is_mounted(link)) {
            m_root.links.emplace(link, real);
        }
    }

    BareRoot finish() {
        m_root.links.insert(bare_server::folder_links().begin(), bare_server::folder_links().end());
        m_root.links.emplace(path::join(bare_server::library_folder, native_platform().multiarch), ".");
        return std::move(m_root);
    }

private:
    bool is_mounted(std::string_view place) const {
        return std::ranges::any_of(m_root.mounts,
                                   [&](const auto& mount) { return path::within(place, mount.first); });
    }

    BareRoot m_root;
};

} // namespace

bool BareRoot::uses(std::string_view path) const {
    const auto overlaps = [&](const auto& entry) {
        return path::within(entry.first, path) || path::within(path, entry.first);
    };
    return std::ranges::any_of(mounts, overlaps) || std::ranges::any_of(links, overlaps);
}

BareRoot find_bare_root(const ServerExtras& extras) {
    RootFinder finder;
    const std::string glibc_folder = finder.add_library(bare_server::libraries().front());
    finder.add_data(path::join(bare_server::library_folder, bare_server::charset_modules),
                    path::join(glibc_folder, bare_server::charset_modules));
    for (const auto& name : bare_server::libraries()) {
        finder.add_library(name);
    }
    for (const auto& name : bare_server::programs()) {
        finder.add_program(name);
    }
    for (const auto& data : bare_server::data_paths()) {
        finder.add_data(data, data);
    }
    for (const auto& name : extras.libraries) {
        finder.add_library(name);
    }
    for (const auto& python : extras.pythons) {
        finder.add_python(python);
    }
    return finder.finish();
}

} // namespace envpack
