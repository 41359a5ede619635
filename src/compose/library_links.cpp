#include "compose/library_links.hpp"

#include "audit/loader.hpp"
#include "base/path.hpp"
#include "binary/forwarder.hpp"
#include "known/libraries.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A library that programs may ask for by name, under one of its names.
struct Offer {
    const PlannedFile* name;
    const PlannedFile* file;

    /// What the user brought or named beats what came as a dependency; then the higher version wins.
    bool beats(const Offer& other) const {
        const auto standing = [](const Offer& offer) {
            const Package& package = *offer.file->package;
            return std::tuple(package.kind == PackageKind::archive || package.kind == PackageKind::files,
                              package.requested, package.kind == PackageKind::conda,
                              offer.name->path.starts_with("lib/lib"));
        };
        const auto version = [](const Offer& offer) { return after(offer.file->entry->elf->soname, ".so."); };
        const auto is_soname = [](const Offer& offer) {
            return path::name(offer.name->path) == offer.file->entry->elf->soname;
        };
        if (standing(*this) != standing(other)) {
            return standing(*this) > standing(other);
        }
        const int order = compare_versions(version(*this), version(other));
        return order != 0 ? order > 0 : is_soname(*this) && !is_soname(other);
    }
};

bool belongs_to_host(std::string_view name) {
    return libraries::is_driver(name) || libraries::is_glibc(name);
}

class Linker {
public:
    Linker(const Index& index, const Plan& plan)
        : m_platform(index.target.platform()), m_layout(m_platform.layout), m_plan(plan),
          m_loader(index, plan) {
        for (const PlannedFile& named : plan.files) {
            const std::string name(path::name(named.path));
            const bool brought =
                named.package->kind == PackageKind::archive || named.package->kind == PackageKind::files;
            if (!name.starts_with("lib") || libraries::unversioned(name).empty() || belongs_to_host(name) ||
                libraries::is_decoy(named.path) || !(brought || libraries::is_gpu(name))) {
                continue;
            }
            if (const PlannedFile* file = m_loader.elf_at(named.path)) {
                m_offers[name].push_back({&named, file});
            }
        }
    }

    void add_forwarders(GeneratedFiles& files) const {
        std::map<std::string, Offer> best;
        for (const auto& [name, offers] : m_offers) {
            for (const Offer& offer : offers) {
                Offer& chosen =
                    best.try_emplace(std::string(libraries::unversioned(name)), offer).first->second;
                chosen = offer.beats(chosen) ? offer : chosen;
            }
        }
        const auto from_here = [&](std::string_view path) {
            return "$ORIGIN/" + path::relative(path, m_layout.library_links);
        };
        const auto add = [&](const std::string& name, const std::string& library, const std::string& rpath) {
            if (const std::string place = path::join(m_layout.library_links, name); is_free(place)) {
                files.add(place, forwarder_library(library, rpath, m_platform), Executable::yes);
            }
        };
        for (const auto& [name, offer] : best) {
            add(name, from_here(offer.name->path),
                from_here(path::parent(offer.name->path)) + ":" + from_here("lib"));
        }
        if (std::any_of(best.begin(), best.end(),
                        [](const auto& entry) { return libraries::is_gpu(entry.first); })) {
            add("libcuda.so", "libcuda.so.1", "");
        }
    }

    /// NVIDIA's wheels find one another through RUNPATH, which a host's CUDA on LD_LIBRARY_PATH beats. Those
    /// that open one another by name are linked all together, or not at all.
    void shield_wheels() {
        const Strings families{"libcudnn", "libcublas", "libnvrtc", "libnvJitLink"};
        for (const auto& [name, offers] : m_offers) {
            const Offer& offer = offers[0];
            const bool member = std::any_of(families.begin(), families.end(), [&](const auto& start) {
                return path::name(offer.name->path).starts_with(start);
            });
            if (member && offer.file->package->name.starts_with("nvidia-") &&
                name == offer.file->entry->elf->soname &&
                !link_in(m_layout.library_links, offer.name->path)) {
                m_loader.links.clear();
                return;
            }
        }
    }

    void link_needs() {
        for (const PlannedFile& file : m_plan.files) {
            if (!file.entry->elf || libraries::is_decoy(file.path) || contains(file.path, "/sysroot/")) {
                continue;
            }
            const LinkMap process = m_loader.load(file.path);
            for (const NeededEntry& need : process.needs) {
                if (need.found == nullptr && need.by == process.root && !belongs_to_host(need.name)) {
                    link(need);
                }
            }
        }
    }

    void add_links(GeneratedFiles& files) const {
        for (const auto& [link, file] : m_loader.links) {
            files.add_link(link, path::relative(file->path, path::parent(link)));
        }
    }

private:
    bool is_free(const std::string& path) const {
        return m_plan.find(path) == nullptr && !m_loader.links.contains(path);
    }

    /// Whether every program in the activated environment may be given this library.
    bool may_be_public(const std::string& name) const {
        const auto offers = m_offers.find(name);
        return offers != m_offers.end() && !libraries::is_used_by_host(name) &&
               std::all_of(offers->second.begin(), offers->second.end(),
                           [&](const Offer& offer) { return offer.file == offers->second[0].file; });
    }

    std::string provider_of(const NeededEntry& need) const {
        std::string place = "lib/" + need.name;
        if (const auto offers = m_offers.find(need.name); offers != m_offers.end()) {
            place = std::min_element(offers->second.begin(), offers->second.end(),
                                     [](const Offer& a, const Offer& b) { return a.beats(b); })
                        ->name->path;
        }
        const PlannedFile* file = contains(need.name, "/") ? nullptr : m_loader.elf_at(place);
        const auto& all_versions = need.by->elf().versions_needed;
        const Strings versions = all_versions.contains(need.name) ? all_versions.at(need.name) : Strings();
        const auto defines = [&](const auto& version) {
            return has(file->entry->elf->versions_defined, version);
        };
        return file != nullptr && std::all_of(versions.begin(), versions.end(), defines) ? place : "";
    }

    void link(const NeededEntry& need) {
        const std::string provider = provider_of(need);
        if (provider.empty()) {
            return;
        }
        const ElfFacts& elf = need.by->elf();
        Strings folders{m_layout.library_links};
        append(folders, need.by->folders_in(elf.runpath.empty() ? elf.rpath : elf.runpath));
        for (const auto& folder : folders) {
            const auto before = m_loader.links;
            if (std::binary_search(m_plan.folders.begin(), m_plan.folders.end(), folder) &&
                link_in(folder, provider)) {
                return;
            }
            m_loader.links = before;
        }
    }

    /// cuDNN and NVRTC open their other parts by name, beside themselves.
    Strings parts_of(const std::string& library) const {
        const std::string_view stem = before(path::name(library), ".so");
        Strings parts;
        for (const auto& [name, offers] : m_offers) {
            const std::string place = path::join(path::parent(library), name);
            const PlannedFile* file = name.starts_with(stem) && has({"libcudnn", "libnvrtc"}, stem)
                                          ? m_loader.elf_at(place)
                                          : nullptr;
            if (file != nullptr && file->entry->elf->soname == name) {
                parts.push_back(place);
            }
        }
        return parts;
    }

    /// Links `library` into `folder`. That changes its $ORIGIN, so what it found there is linked too.
    bool link_in(const std::string& folder, const std::string& library) {
        const std::string name(path::name(library));
        const std::string link = path::join(folder, name);
        if (!is_free(link)) {
            return m_loader.elf_at(link) == m_loader.elf_at(library);
        }
        if (folder == m_layout.library_links && !may_be_public(name)) {
            return false;
        }
        const LinkMap at_home = m_loader.load(library);
        m_loader.links[link] = at_home.root->file;
        const LinkMap linked = m_loader.load(link);
        Strings companions = parts_of(library);
        for (size_t i = 0; i < at_home.root->elf().needed.size(); ++i) { // the root's own needs come first
            const LoadedObject* right = at_home.needs[i].found;
            const LoadedObject* now = linked.needs[i].found;
            if (right != nullptr && (now == nullptr || now->file != right->file)) {
                companions.push_back(right->path);
            }
        }
        return std::all_of(companions.begin(), companions.end(),
                           [&](const auto& other) { return link_in(folder, other); });
    }

    const Platform& m_platform;
    const Layout& m_layout;
    const Plan& m_plan;
    Loader m_loader;
    std::map<std::string, std::vector<Offer>> m_offers; ///< by file name
};

} // namespace

void add_library_links(Draft& draft, const LayerStore& store) {
    GeneratedFiles files;
    {
        const Plan plan = draft.plan();
        Linker linker(draft.index, plan);
        linker.shield_wheels();
        linker.link_needs();
        linker.add_links(files);
        linker.add_forwarders(files);
    }
    Package package{PackageKind::generated, "library-links"};
    draft.add_layer(package, files.layer(store));
    draft.index.packages.push_back(std::move(package));
}

} // namespace envpack
