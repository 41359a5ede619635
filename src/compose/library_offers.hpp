#pragma once

#include "audit/loader.hpp"

#include <compare>

namespace envpack {

/// A library in the bundle that programs may ask for by name, under one of its names.
struct LibraryOffer {
    /// Where it comes from. The fields are in order of importance, and true is better.
    struct Rank {
        bool is_users_own = false; ///< from the manifest's `archives` or `files`
        bool is_requested = false;
        bool is_conda = false;
        bool is_in_library_folder = false;

        auto operator<=>(const Rank&) const = default;
    };

    const PlannedFile* named; ///< the file or link that has the name
    const PlannedFile* file;  ///< the ELF file that it leads to
    Rank rank;

    const std::string& soname() const { return file->entry->binary->soname; }
    /// The higher rank wins, then the higher version, and then the name that is the library's SONAME.
    bool beats(const LibraryOffer& other) const;
};

/// By file name. No list is empty, and each is sorted by path.
using LibraryOffers = std::map<std::string, std::vector<LibraryOffer>>;

/// The GPU libraries in the plan, and all the libraries that the user brought.
LibraryOffers find_library_offers(const Plan& plan, const Loader& loader, const Layout& layout);

/// Whether a library of this name must be the host's own copy, as the driver and glibc must.
bool belongs_to_host(std::string_view name);

} // namespace envpack
