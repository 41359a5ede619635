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

/// What follows "#!" in a Windows launcher, for the Python above the launcher's own folder, wherever that is.
constexpr std::string_view launchers_own_python = R"(<launcher_dir>\..\python.exe)";

std::string entry_point_script(const EntryPoint& entry, std::string_view interpreter);

} // namespace envpack
