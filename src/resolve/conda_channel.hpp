#pragma once

#include "manifest/manifest.hpp"

namespace envpack {

/// A conda channel, with the mirrors that the manifest or the user's configuration gives it.
struct Channel : MirrorList {
    bool optional = false; ///< only the configuration asks for it, so a solve can do without it
    Strings groups;        ///< the names, such as "defaults", that stand for it and other channels
};

} // namespace envpack
