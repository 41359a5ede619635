#pragma once

#include "base/text.hpp"

namespace envpack {

/// For this system's usual shell.
std::string quote_for_user(std::string_view word);

/// A command line for a hint, which starts this very program when it is pasted into a shell. On a server, the
/// program is seldom on PATH.
std::string own_command(const Strings& arguments);

} // namespace envpack
