#pragma once

#include "base/error.hpp"
#include "manifest/manifest.hpp"
#include "resolve/pip_problem.hpp"

namespace envpack {

/// uv could not resolve the pip packages.
class PipFailure : public Error {
public:
    PipFailure(const Error& error, Strings conda_packages)
        : Error(error), m_conda_packages(std::move(conda_packages)) {}

    /// The conda packages whose Python distributions are in the conflict. Empty for any other failure.
    const Strings& conda_packages() const { return m_conda_packages; }

private:
    Strings m_conda_packages;
};

/// Shortens what uv printed, says what conda has to do with it, and adds what would settle it. The exit code
/// is `Exit::usage` if the manifest is to blame.
PipFailure explain_pip_failure(const Manifest& manifest, const PipProblem& problem,
                               const std::string& uv_output);

} // namespace envpack
