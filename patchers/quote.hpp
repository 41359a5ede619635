#pragma once

#include <string>
#include <string_view>

/// Any text as one word that its reader takes literally.
namespace envpack {

std::string quote_sh(std::string_view text);
/// For a command that a person will copy.
std::string quote_sh_if_needed(std::string_view text);
std::string quote_fish(std::string_view text);
std::string quote_csh(std::string_view text);
std::string quote_powershell(std::string_view text);
std::string quote_tcl(std::string_view text);
/// For the inside of a Python or JSON string, whichever quotes surround it.
std::string escape_in_string(std::string_view text);

} // namespace envpack
