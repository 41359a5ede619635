#include "compose/library_offers.hpp"

#include "base/path.hpp"
#include "known/libraries.hpp"

namespace envpack {
namespace {

bool is_users_own(const Package& package) {
    return package.kind == PackageKind::archive || package.kind == PackageKind::files;
}

bool may_be_offered(const PlannedFile& named) {
    const std::string_view name = path::name(named.path);
    const bool is_library = name.starts_with("lib") && !libraries::unversioned(name).empty();
    if (!is_library || belongs_to_host(name) || libraries::is_decoy(named.path)) {
        return false;
    }
    return is_users_own(*named.package) || libraries::is_gpu(name);
}

LibraryOffer::Rank rank_of(const PlannedFile& named, const PlannedFile& file, const Layout& layout) {
    const Package& package = *file.package;
    const std::string start_of_libraries = path::join(layout.libraries, "lib");
    return {
        .is_users_own = is_users_own(package),
        .is_requested = package.requested,
        .is_conda = package.kind == PackageKind::conda,
        .is_in_library_folder = named.path.starts_with(start_of_libraries),
    };
}

bool is_named_by_soname(const LibraryOffer& offer) {
    return path::name(offer.named->path) == offer.soname();
}

} // namespace

bool LibraryOffer::beats(const LibraryOffer& other) const {
    if (rank != other.rank) {
        return rank > other.rank;
    }
    const int order = compare_versions(after(soname(), ".so."), after(other.soname(), ".so."));
    if (order != 0) {
        return order > 0;
    }
    return is_named_by_soname(*this) && !is_named_by_soname(other);
}

LibraryOffers find_library_offers(const Plan& plan, const Loader& loader, const Layout& layout) {
    LibraryOffers offers;
    for (const PlannedFile& named : plan.files) {
        if (!may_be_offered(named)) {
            continue;
        }
        if (const PlannedFile* file = loader.elf_at(named.path)) {
            const std::string name(path::name(named.path));
            offers[name].push_back({.named = &named, .file = file, .rank = rank_of(named, *file, layout)});
        }
    }
    return offers;
}

bool belongs_to_host(std::string_view name) {
    return libraries::is_driver(name) || libraries::is_glibc(name);
}

} // namespace envpack
