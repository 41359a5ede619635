#pragma once

#include "base/workers.hpp"

#include <string>
#include <vector>

namespace envpack {

struct PythonSource {
    std::string path; ///< relative to the prefix, and stored so in the bytecode; Python corrects it on import
    int64_t mtime = 0;
    std::string text;
    std::string old_header = {}; ///< the start of the bytecode that the package ships
};

/// The .pyc file for each source, or nothing where `old_header` is valid or the source does not compile.
/// The bytes depend on the sources and their order, not on the number of threads.
std::vector<std::string> compile_bytecode(const std::string& python, const std::vector<PythonSource>& sources,
                                          Workers& workers);

/// The same on a target, where a Python that does not run costs only a warning: the result is then empty.
std::vector<std::string> try_compile_bytecode(const std::string& python,
                                              const std::vector<PythonSource>& sources, Workers& workers);

/// "3.11.9"; empty if it does not run.
std::string python_version(const std::string& python);

} // namespace envpack
