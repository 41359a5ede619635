#pragma once

#include "base/text.hpp"

namespace envpack {

/// A swap's journal: what it has done, or is about to do. Paths are relative to the prefix.
struct SwapRecord {
    std::string source;  ///< the folder that new files come from
    std::string backup;  ///< the folder that old ones go to
    Strings out = {};    ///< what leaves the prefix for `backup`
    Strings in = {};     ///< what enters it from `source`
    Strings pruned = {}; ///< folders that are removed if they are empty
    Strings made = {};   ///< folders that are new
    bool is_rollback = false;
};

std::string encode_swap_record(const SwapRecord& record);
/// Refuses a record that names a path outside the prefix.
SwapRecord read_swap_record(const std::string& file);
/// False for an install's journal, and for text that is not JSON.
bool is_swap_record(std::string_view journal);

} // namespace envpack
