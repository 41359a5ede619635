#pragma once

#include "bundle/index.hpp"

namespace envpack {

/// A CycloneDX 1.6 document, as JSON. It has no date, so one bundle always gives the same text.
std::string cyclonedx_sbom(const Index& index, const Digest& bundle_id);

} // namespace envpack
