#pragma once

#include "audit/needs.hpp"
#include "host/host.hpp"

namespace envpack {

/// Before the transfer: the bundle's own faults, and what its target is known or likely to lack.
Findings audit_for_target(const RuntimeNeeds& needs, const Target& target);

/// Before an install: what this host lacks.
Findings audit_for_host(const RuntimeNeeds& needs, const Host& host);

enum class Tolerate {
    nothing,
    some_gpus, ///< a real host may have a small display GPU beside the ones that compute
};

/// The part of both that concerns the driver and the GPUs.
void audit_gpus(const RuntimeNeeds& needs, const Target& target, Tolerate tolerate, Findings& findings);

/// Whether any server can be expected to have this library.
bool is_always_there(std::string_view name);

} // namespace envpack
