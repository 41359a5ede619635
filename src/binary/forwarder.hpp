#pragma once

#include "platform/platform.hpp"

#include <string>
#include <string_view>

namespace envpack {

/// A shared library with no code, no symbols and no SONAME, which only needs `library`. `dlopen`
/// of it loads that library from its own folder, and `dlsym` finds that library's symbols. A symbolic
/// link would instead make the link's folder the library's $ORIGIN.
///
/// `rpath`, if given, serves the library's own needs when it has no RUNPATH.
std::string forwarder_library(std::string_view library, std::string_view rpath, const Platform& platform);

} // namespace envpack
