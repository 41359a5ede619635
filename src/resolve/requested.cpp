#include "resolve/requested.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A lock does not say what was asked for. A package that no other needs must have been.
bool is_root_of_lock(const CondaPin& pin, const ForeignLock& lock) {
    const auto needs_it = [&](const LockedCondaPackage& other) {
        const auto names_it = [&](const std::string& spec) { return before(spec, " ") == pin.name; };
        return !other.depends || std::ranges::any_of(*other.depends, names_it);
    };
    const bool is_locked = std::ranges::count(lock.conda, pin.name, &LockedCondaPackage::name) > 0;
    return is_locked && std::ranges::none_of(lock.conda, needs_it);
}

} // namespace

bool is_requested(const CondaPin& pin, const Manifest& manifest) {
    if (std::ranges::count(manifest.conda_packages, pin.name, &MatchSpec::name) > 0) {
        return true;
    }
    return manifest.has_foreign_lock() && manifest.from->lock && is_root_of_lock(pin, *manifest.from->lock);
}

bool is_requested(const PipPin& pin, const Manifest& manifest) {
    if (pin.direct || std::ranges::count(manifest.pip.packages, pin.name, &Requirement::name) > 0) {
        return true;
    }
    // A lock that does not tell counts like a frozen list, in which every line is a request.
    return manifest.has_foreign_lock() &&
           (!manifest.from->requested || has(*manifest.from->requested, pin.name));
}

} // namespace envpack
