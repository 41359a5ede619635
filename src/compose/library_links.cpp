#include "compose/library_links.hpp"

#include "audit/cuda_backends.hpp"
#include "audit/loader.hpp"
#include "base/path.hpp"
#include "binary/forwarder.hpp"
#include "compose/compat_activation.hpp"
#include "compose/library_offers.hpp"
#include "compose/toolkit_links.hpp"
#include "known/cuda_libraries.hpp"
#include "known/cuda_toolkit.hpp"
#include "known/libraries.hpp"
#include "known/nvidia_wheels.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Link-time stubs and the files in a compiler's sysroot are never loaded.
bool may_be_loaded(const PlannedFile& file) {
    return file.entry->binary && !libraries::is_decoy(file.path) && !libraries::is_in_sysroot(file.path);
}

/// Whether `library` defines every symbol version that the file with this need asks of it.
bool has_needed_versions(const BinaryFacts& library, const NeededEntry& need) {
    const auto& versions_by_library = need.by->elf().versions_needed;
    const auto found = versions_by_library.find(need.name);
    if (found == versions_by_library.end()) {
        return true;
    }
    const Strings& versions = found->second;
    return std::all_of(versions.begin(), versions.end(),
                       [&](const std::string& version) { return has(library.versions_defined, version); });
}

/// The folders of the prefix that the file's own RUNPATH, or else its RPATH, names.
Strings own_search_folders(const LoadedObject& object) {
    const BinaryFacts& elf = object.elf();
    return object.folders_in(elf.runpath.empty() ? elf.rpath : elf.runpath);
}

/// The paths of the libraries that one file finds from its own folder, but not when it is loaded by a link.
Strings needs_lost_by_link(const LinkMap& direct, const LinkMap& linked) {
    Strings lost;
    const size_t own_needs = direct.root->elf().needed.size(); // they come first in a link map
    for (size_t i = 0; i < own_needs; ++i) {
        const LoadedObject* expected = direct.needs[i].found;
        const LoadedObject* actual = linked.needs[i].found;
        if (expected != nullptr && (actual == nullptr || actual->file != expected->file)) {
            lost.push_back(expected->path);
        }
    }
    return lost;
}

/// The best offer for each name without a version, such as "libcudnn.so".
std::map<std::string, LibraryOffer> best_by_unversioned_name(const LibraryOffers& all) {
    std::map<std::string, LibraryOffer> best;
    for (const auto& [name, offers] : all) {
        const std::string unversioned(libraries::unversioned(name));
        for (const LibraryOffer& offer : offers) {
            const auto chosen = best.find(unversioned);
            if (chosen == best.end() || offer.beats(chosen->second)) {
                best.insert_or_assign(unversioned, offer);
            }
        }
    }
    return best;
}

/// Chooses the links and forwarders. The links so far are kept in the loader, whose searches then see them.
class LinkPlanner {
public:
    LinkPlanner(const Index& index, const Plan& plan)
        : m_platform(index.target.platform()), m_layout(m_platform.layout), m_plan(plan),
          m_loader(index, plan), m_offers(find_library_offers(plan, m_loader, m_layout)) {}

    /// NVIDIA's wheels find one another through RUNPATH, which a host's CUDA on LD_LIBRARY_PATH beats. Those
    /// that open one another by name are linked all together, or not at all. This must be the first step.
    void link_nvidia_wheels() {
        for (const auto& [name, offers] : m_offers) {
            const LibraryOffer& offer = offers.front();
            const bool needs_link = nvidia_wheels::is_opened_by_siblings(name) &&
                                    nvidia_wheels::is_nvidia_package(offer.file->package->name) &&
                                    name == offer.soname();
            if (!needs_link) {
                continue;
            }
            if (!try_link(m_layout.library_links, offer.named->path)) {
                m_loader.links.clear();
                return;
            }
        }
    }

    /// Links each library that some file needs and cannot reach, if the bundle has it.
    void link_unmet_needs() {
        for (const PlannedFile& file : m_plan.files) {
            if (!may_be_loaded(file)) {
                continue;
            }
            const LinkMap process = m_loader.load_own_needs(file.path);
            for (const NeededEntry& need : process.needs) {
                if (need.found == nullptr && !belongs_to_host(need.name)) {
                    link_need(need);
                }
            }
        }
    }

    /// Links each GPU library under its SONAME, for frameworks that open them by that name. Such a
    /// framework has loaded the C++ runtime by then, so the links need not reach that. This must be the last
    /// step.
    void link_gpu_libraries() {
        m_is_runtime_loaded = true;
        for (const auto& [name, offers] : m_offers) {
            if (!libraries::is_gpu(name) || name != offers.front().soname()) {
                continue;
            }
            const auto earlier_links = m_loader.links;
            if (!try_link(m_layout.library_links, best_place_for(name))) {
                m_loader.links = earlier_links;
            }
        }
    }

    void add_links(GeneratedFiles& files) const {
        for (const auto& [link, file] : m_loader.links) {
            files.add_link(link, path::relative(file->path, path::parent(link)));
        }
    }

    /// A forwarder answers to a library's name without a version, and only loads the real library.
    void add_forwarders(GeneratedFiles& files) const {
        for (const auto& [name, offer] : best_by_unversioned_name(m_offers)) {
            const std::string& library = offer.named->path;
            const std::string rpath =
                from_origin(path::parent(library)) + ":" + from_origin(m_layout.libraries);
            add_forwarder(files, name, from_origin(library), rpath);
        }
    }

    /// Programs link with this forwarder too: Triton 2 takes the first libcuda.so on the library path.
    /// Returns its path, which is empty if the bundle has no GPU library.
    std::string add_driver_forwarder(GeneratedFiles& files) const {
        const bool has_gpu_library =
            std::ranges::any_of(m_offers, [](const auto& offer) { return libraries::is_gpu(offer.first); });
        if (!has_gpu_library) {
            return {};
        }
        std::string place = path::join(m_layout.library_links, libcuda_name);
        if (is_free(place)) {
            files.add(place, linkable_forwarder(libcuda_soname, cuda_toolkit::driver_functions(), m_platform),
                      Executable::yes);
        }
        return place;
    }

private:
    /// A path in the prefix, as a forwarder must spell it.
    std::string from_origin(std::string_view path) const {
        return "$ORIGIN/" + path::relative(path, m_layout.library_links);
    }

    void add_forwarder(GeneratedFiles& files, std::string_view name, const std::string& library,
                       const std::string& rpath) const {
        const std::string place = path::join(m_layout.library_links, name);
        if (is_free(place)) {
            files.add(place, forwarder_library(library, rpath, m_platform), Executable::yes);
        }
    }

    bool is_free(const std::string& path) const {
        return m_plan.find(path) == nullptr && !m_loader.links.contains(path);
    }

    /// Whether every program in the activated environment may be given this library. The host's programs must
    /// not use that name, and it must stand for only one file in the bundle.
    bool may_be_public(const std::string& name) const {
        const auto found = m_offers.find(name);
        if (found == m_offers.end() || libraries::is_used_by_host(name)) {
            return false;
        }
        const std::vector<LibraryOffer>& offers = found->second;
        return std::all_of(offers.begin(), offers.end(),
                           [&](const LibraryOffer& offer) { return offer.file == offers.front().file; });
    }

    /// The path of the best offer of that name, or else the name's place in the folder of libraries.
    std::string best_place_for(const std::string& name) const {
        const auto found = m_offers.find(name);
        if (found == m_offers.end()) {
            return path::join(m_layout.libraries, name);
        }
        const std::vector<LibraryOffer>& offers = found->second;
        const auto best =
            std::min_element(offers.begin(), offers.end(),
                             [](const LibraryOffer& a, const LibraryOffer& b) { return a.beats(b); });
        return best->named->path;
    }

    /// The path of the library that meets this need. Nothing if the bundle has none that would do.
    std::optional<std::string> provider_of(const NeededEntry& need) const {
        if (contains(need.name, "/")) {
            return std::nullopt;
        }
        std::string place = best_place_for(need.name);
        const PlannedFile* file = m_loader.elf_at(place);
        if (file == nullptr || !has_needed_versions(*file->entry->binary, need)) {
            return std::nullopt;
        }
        return place;
    }

    /// Tries the public folder first, and then those that only the file with this need searches.
    void link_need(const NeededEntry& need) {
        const std::optional<std::string> provider = provider_of(need);
        if (!provider) {
            return;
        }
        Strings folders{m_layout.library_links};
        append(folders, own_search_folders(*need.by));
        for (const auto& folder : folders) {
            if (!std::binary_search(m_plan.folders.begin(), m_plan.folders.end(), folder)) {
                continue;
            }
            m_new_links.clear();
            if (try_link(folder, *provider)) {
                return;
            }
            for (const auto& link : m_new_links) {
                m_loader.links.erase(link);
            }
        }
    }

    /// The paths of the libraries that `library` opens by name from its own folder.
    Strings parts_of(const std::string& library) const {
        Strings parts;
        if (!nvidia_wheels::is_part_of(path::name(library), path::name(library))) {
            return parts;
        }
        for (const auto& [name, offers] : m_offers) {
            if (!nvidia_wheels::is_part_of(name, path::name(library))) {
                continue;
            }
            const std::string place = path::join(path::parent(library), name);
            const PlannedFile* file = m_loader.elf_at(place);
            if (file != nullptr && file->entry->binary->soname == name) {
                parts.push_back(place);
            }
        }
        return parts;
    }

    /// Links `library` into `folder`. That changes its $ORIGIN, so what it found there is linked too. After a
    /// failure, the caller must take back the links that were made on the way.
    bool try_link(const std::string& folder, const std::string& library) {
        const std::string name(path::name(library));
        const std::string link = path::join(folder, name);
        if (!is_free(link)) {
            return m_loader.elf_at(link) == m_loader.elf_at(library);
        }
        if (folder == m_layout.library_links && !may_be_public(name)) {
            return false;
        }
        const LinkMap direct = m_loader.load_own_needs(library);
        m_loader.links[link] = direct.root->file;
        m_new_links.push_back(link);
        const LinkMap linked = m_loader.load_own_needs(link);

        Strings companions = parts_of(library);
        append(companions, needs_lost_by_link(direct, linked));
        for (const auto& companion : companions) {
            const std::string_view stem = before(path::name(companion), ".so");
            if (m_is_runtime_loaded && (stem == "libstdc++" || stem == "libgcc_s")) {
                continue;
            }
            if (!try_link(folder, companion)) {
                return false;
            }
        }
        return true;
    }

    const Platform& m_platform;
    const Layout& m_layout;
    const Plan& m_plan;
    Loader m_loader;
    LibraryOffers m_offers;
    bool m_is_runtime_loaded = false;
    Strings m_new_links; ///< to take back, if the attempt that made them fails
};

GeneratedFiles links_and_forwarders(const Draft& draft) {
    const Plan plan = draft.plan();
    LinkPlanner planner(draft.index, plan);
    planner.link_nvidia_wheels();
    planner.link_unmet_needs();
    if (has_cuda_backend(plan)) {
        planner.link_gpu_libraries();
    }

    GeneratedFiles files;
    planner.add_links(files);
    planner.add_forwarders(files);
    add_compat_activation(draft.index, plan, files);
    const std::string driver_forwarder = planner.add_driver_forwarder(files);
    add_toolkit_links(plan, driver_forwarder, files);
    return files;
}

} // namespace

void add_library_links(Draft& draft, const LayerStore& store) {
    const GeneratedFiles files = links_and_forwarders(draft);
    Package package{.kind = PackageKind::generated, .name = "library-links"};
    draft.add_layer(package, files.layer(store));
    draft.index.packages.push_back(std::move(package));
}

} // namespace envpack
