#pragma once

#include "audit/driver_audit.hpp"
#include "manifest/manifest.hpp"
#include "resolve/lock.hpp"

/// What the pins' names, versions and dependencies tell of whether the server can run them. This is known
/// before any large download. The audit of the files themselves has the last word.
namespace envpack {

struct Misfit {
    std::string package;
    /// A refusal only where the audit is certain to refuse too.
    Finding finding;
    /// The constraint that keeps a pip solve from choosing it. Empty if its dependencies' constraints do
    /// that.
    std::string limit;
};

/// The target's driver, with the cuda-compat that may be among these pins.
DriverInUse driver_for_solve(const Manifest& manifest, const std::vector<CondaPin>& conda);

/// A framework's come first.
std::vector<Misfit> pip_misfits(const Manifest& manifest, const DriverInUse& driver,
                                const std::vector<PipPin>& pins);
std::vector<Misfit> conda_misfits(const Manifest& manifest, const std::vector<CondaPin>& pins);

/// The first refusal of each rule.
Findings refusals_among(const std::vector<Misfit>& misfits);

/// Whether the pins ask for no CPU beyond the one that the target is known to have.
bool suit_cpu(const std::vector<CondaPin>& pins, const Target& target);

} // namespace envpack
