#pragma once

#include "known/frameworks.hpp"
#include "platform/target.hpp"

#include <optional>

namespace envpack {

struct StarterOptions {
    std::string name;
    std::vector<const Framework*> frameworks; ///< in the order of their table
    bool are_defaults = false;                ///< the user has named none, so one of them will do
    bool cpu_only = false;
    const Platform* platform = &platforms().front();
    std::optional<Target> server = {}; ///< from `probe`
};

} // namespace envpack
