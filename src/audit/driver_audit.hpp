#pragma once

#include "audit/needs.hpp"

namespace envpack {

/// The driver as the activated environment will see it.
struct DriverInUse {
    std::string title;               ///< for messages
    std::string cuda;                ///< the highest that it runs; empty if it is new enough
    std::string release;             ///< of its libraries, if that is known
    std::string branch;              ///< of the kernel's driver
    bool may_be_newer = false;       ///< `cuda` is a guess, for a branch that envpack does not know
    bool has_desktop_gpus = false;   ///< and no others, so cuda-compat cannot help
    std::string compat_problem = {}; ///< why the bundle's cuda-compat is not in use
    bool is_windows = false;

    /// The first driver for its system that runs this CUDA. Empty if none is known.
    std::string oldest_for(std::string_view wanted) const;
};

/// `gpu_names` are empty unless the machine is this host.
DriverInUse driver_in_use(const RuntimeNeeds& needs, const Target& target, const Strings& gpu_names);

/// "update the driver to 580 or later". `oldest` is the first driver that will do for `cuda`, if one is
/// known.
std::string update_driver_hint(std::string_view oldest, std::string_view cuda);
/// `hint`, and then a line on what cuda-compat can do for a driver that cannot change and must run `cuda`.
std::string with_compat_hint(const std::string& hint, const DriverInUse& driver, std::string_view cuda);

/// Whether the driver is new enough for the bundle's versions of CUDA, and for the functions that it calls.
void audit_driver(const RuntimeNeeds& needs, const DriverInUse& driver, Findings& findings);

} // namespace envpack
