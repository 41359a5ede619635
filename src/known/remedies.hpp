#pragma once

#include "base/text.hpp"

#include <map>
#include <optional>
#include <string>

namespace envpack {

/// What is known of an exception that ended a step in Python.
struct FailureFacts {
    /// "TypeName: message".
    std::string error;
    /// The modules that it passed through, innermost last.
    Strings raised_in;
    /// The version of each installed package, by its normalized name.
    std::map<std::string, std::string> versions;
};

struct Remedy {
    /// "pandas 1.5.3 was built for numpy 1".
    std::string cause;
    /// The change to the manifest: "add numpy<2 to pip.packages".
    std::string edit;
    /// Whether an old package has met a release from after its time.
    bool is_of_old_code = false;
};

/// Nothing unless both the error's text and the installed versions fit a known cause.
std::optional<Remedy> known_remedy(const FailureFacts& facts);

} // namespace envpack
