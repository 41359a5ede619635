#pragma once

#include "platform/platform.hpp"

namespace envpack {

/// What an environment marker (PEP 508 and 751) is read for: CPython on the target.
struct MarkerEnvironment {
    const Platform* platform = nullptr;
    std::string python; ///< "3.11.9"
    Strings extras;     ///< these two hold normal names
    Strings groups;
};

/// An empty marker holds. A malformed one is a mistake at `origin`.
bool marker_holds(std::string_view marker, const MarkerEnvironment& environment, const std::string& origin);

/// The same for a selector of an environment.yml (CEP 24), such as "linux and not aarch64". Nothing if the
/// text is no selector, and so only a comment.
std::optional<bool> selector_holds(std::string_view selector, const Platform& platform);

} // namespace envpack
