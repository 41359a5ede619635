#pragma once

#include "base/text.hpp"

namespace envpack {

/// The wheels that one CPython on one glibc can use (PEP 425 and 600).
struct WheelTarget {
    std::string python; ///< "3.11.9"
    bool free_threaded = false;
    std::string glibc;

    /// Of the wheels with one version, pip takes the one with the lowest rank. Nothing if it does not fit.
    std::optional<std::vector<int64_t>> rank(std::string_view file_name) const;
    /// The closest platform that uv knows and that this one can run.
    std::string uv_platform() const;
};

} // namespace envpack
