#pragma once

#include "base/error.hpp"

namespace envpack {

/// This machine cannot rehearse the bundle, which tells nothing of the bundle.
class CannotRehearse : public Error {
public:
    CannotRehearse(const std::string& cause, std::string hint)
        : Error(Exit::failure, cause, std::move(hint)) {}
};

} // namespace envpack
