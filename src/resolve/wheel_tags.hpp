#pragma once

#include "base/text.hpp"
#include "platform/platform.hpp"

#include <compare>

namespace envpack {

/// Of the wheels with one version, pip takes the one with the lowest rank. Earlier fields count first.
struct WheelRank {
    bool for_any_platform = false;
    size_t interpreter = 0;    ///< the place of its Python and ABI tags among those that fit, best first
    size_t platform = 0;       ///< the same for its platform tag
    int64_t negated_build = 0; ///< a higher build number is better, and any is better than none

    auto operator<=>(const WheelRank&) const = default;
};

/// The wheels that one CPython on one system can use (PEP 425 and 600).
struct WheelTarget {
    std::string python; ///< "3.11.9"
    bool free_threaded = false;
    std::string glibc;
    const Platform* platform = &platforms().front();

    /// "glibc 2.28", or with the platform's name, for messages.
    std::string system() const;
    /// Nothing unless the file is a wheel that fits.
    std::optional<WheelRank> rank(std::string_view file_name) const;
    /// The glibc that a wheel needs, if that alone keeps it from fitting. Empty otherwise.
    std::string newer_glibc_for(std::string_view file_name) const;
    /// The oldest platform that uv knows and that has all of these wheels. It may have more.
    std::string uv_platform() const;
};

} // namespace envpack
