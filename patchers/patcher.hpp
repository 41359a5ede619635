#pragma once

#include "base/bytes.hpp"
#include "patchers/site.hpp"

namespace envpack {

/// Turns any piece of a pristine file into the pieces of the installed one, so that several threads can
/// write one file, and no file has to fit in memory.
class Patcher {
public:
    using Write = std::function<void(uint64_t offset, std::string_view bytes)>;

    Patcher(const Patches& patches, std::string_view prefix);

    /// `bytes` stand at `offset` in the pristine file. A site is written with the piece that holds its start.
    void apply(uint64_t offset, std::string_view bytes, const Write& write) const;
    std::string apply(std::string_view whole_file) const;
    /// The reverse: writes the pristine file, in order. False if a site does not hold what `apply` put there.
    bool revert(const ByteSource& patched, const Write& write) const;
    uint64_t patched_size(uint64_t pristine_size) const;

private:
    /// `start` and `end` are offsets in the pristine file.
    struct Edit {
        uint64_t start;
        uint64_t end;
        uint64_t patched_start;
        std::string replacement;
        std::string original;
        uint64_t patched_end() const { return patched_start + replacement.size(); }
    };
    using Edits = std::vector<Edit>;

    /// Where a pristine byte ends up, if it lies between `next_edit` and the edit before that.
    uint64_t patched_offset(uint64_t offset, Edits::const_iterator next_edit) const;

    Edits m_edits;
};

} // namespace envpack
