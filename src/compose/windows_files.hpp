#pragma once

#include "compose/draft.hpp"
#include "patchers/entry_point.hpp"

/// What only a bundle for Windows needs.
namespace envpack {

/// The program for an entry point. It starts the Python above its own folder, so it survives a move.
std::string windows_launcher(const EntryPoint& entry, Interface kind, const Platform& platform,
                             const std::string& scratch_folder);

/// Gives paths that differ only in letter case one spelling, as packages have both Lib/ and lib/. Two
/// different files of one package are left as they are, for the plan to refuse.
void fold_letter_case(Draft& draft);

/// Puts the folders of NVIDIA's wheels on PATH, where frameworks look for those DLLs.
void add_dll_folders(Draft& draft);

} // namespace envpack
