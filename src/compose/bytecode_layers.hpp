#pragma once

#include "compose/draft.hpp"

namespace envpack {

/// Gives each package a layer with the bytecode that it does not ship, or ships stale, so that nothing is
/// compiled on import. `python` is asked for an interpreter only if a layer is not in the cache; if it has
/// none, the index says so. `identity` stands for that interpreter in the cache.
void add_bytecode(Draft& draft, const LayerStore& store, const std::string& identity,
                  const std::function<std::string()>& python, Workers& workers);

} // namespace envpack
