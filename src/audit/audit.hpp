#pragma once

#include "audit/needs.hpp"
#include "host/host.hpp"

namespace envpack {

/// Before the transfer: the bundle's own faults, and what its target is known or likely to lack.
Findings audit_for_target(const RuntimeNeeds& needs, const Target& target);

/// Before an install: what this host lacks.
Findings audit_for_host(const RuntimeNeeds& needs, const Host& host);

} // namespace envpack
