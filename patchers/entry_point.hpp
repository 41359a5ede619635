#pragma once

#include <string>
#include <string_view>

namespace envpack {

/// A command that calls a Python function.
struct EntryPoint {
    std::string command;
    std::string module;
    std::string function; ///< may be dotted
};

/// Reads "command = module:function [extras]". Throws unless each part is a plain name, since they
/// become a file name and Python code.
EntryPoint parse_entry_point(std::string_view line);

/// The two kinds of program on Windows, each of which has a launcher and a Python of its own.
enum class Interface { console, graphical };

/// The name of that Python, at the top of the prefix.
std::string_view windows_python(Interface kind);

/// A Windows launcher's "#!" line, for the Python above the launcher's own folder, wherever that is.
std::string line_for_own_python(Interface kind);

std::string entry_point_script(const EntryPoint& entry, std::string_view interpreter);

} // namespace envpack
