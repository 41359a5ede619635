#pragma once

#include "resolve/conda_solver.hpp"
#include "resolve/pip_solver.hpp"

/// Why a solve has not taken a package's newest release.
namespace envpack {

struct SolveNote {
    std::string name;
    std::string version;
    std::string newest;
    std::string reason;
};
using SolveNotes = std::vector<SolveNote>;

/// For the packages that the manifest asks for, and for any other that uv alone would have chosen otherwise
/// or that an extra index holds back.
SolveNotes pip_notes(BuildContext& context, PipSolver& solver, const PipAnswer& answer);

/// For the packages that the manifest asks for, but for Python. `old_pins` are those of the lock that was
/// there.
SolveNotes conda_notes(const Manifest& manifest, CondaSolver& solver, const std::vector<CondaPin>& pins,
                       const std::vector<CondaPin>& old_pins);

/// Offers `as_of` if the packages that the manifest pins are years older than others that they got. Empty
/// otherwise.
std::string as_of_advice(const Manifest& manifest, const PipAnswer& answer);

/// One line for each reason.
Strings note_lines(const SolveNotes& notes);

} // namespace envpack
