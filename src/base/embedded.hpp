#pragma once

#include <string_view>

/// Files that the build links into the programs (cmake/Embed.cmake).
namespace envpack::embedded {

std::string_view gpu_probe();
std::string_view python_steps();
std::string_view compile_bytecode();

} // namespace envpack::embedded
