#pragma once

#include "resolve/sources.hpp"

namespace envpack {

/// uv ran, reached its indexes, and could not do what was asked. The message is its own explanation.
class UvFailure : public Error {
public:
    explicit UvFailure(const std::string& explanation) : Error(Exit::failure, explanation) {}
};

/// Runs uv against the manifest's indexes. uv knows no mirrors, and reads "access denied" as "no such
/// package", so it runs once per mirror, and envpack asks the mirror itself why a run failed.
class Uv {
public:
    Uv(Sources& sources, const Cache& cache) : m_sources(sources), m_cache(cache) {}

    /// `command` comes from `solver_command`. `package` is one that it will ask for.
    void run(std::string_view action, Command command, const std::string& package);

    /// The names of the files that the indexes of the last run have for `package`.
    Strings files_of(const std::string& package);

private:
    std::string choose(const MirrorList& choices, const std::string& package);
    Attempt ask(const std::string& page);
    Attempt diagnose(const std::string& output, const std::string& mirror, const std::string& package);

    Sources& m_sources;
    const Cache& m_cache;
    Strings m_indexes;
};

} // namespace envpack
