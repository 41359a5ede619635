# Most of a file's compile time goes into the standard library's and nlohmann-json's templates, which each file
# would instantiate anew. docs/architecture.md has the figures.

# Each of these compiles a header-only library, once for everybody. An edit beside it should not repeat that.
set_source_files_properties(src/base/json.cpp src/base/fmt_library.cpp src/cli/arguments.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# envpack_folders(TARGET FOLDER...) adds each folder's .cpp files to TARGET. With ENVPACK_UNITY, those of one
# folder are compiled together, so its file-local names must differ.
function(envpack_folders target)
    foreach(folder ${ARGN})
        file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
        target_sources(${target} PRIVATE ${sources})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${ENVPACK_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# The headers that nearly every file has. nlohmann/json.hpp is not among them, since even precompiled it costs
# each file a second.
function(envpack_precompile owner)
    target_precompile_headers(${owner} PRIVATE <algorithm> <chrono> <deque> <functional> <future> <map> <memory>
        <mutex> <optional> <set> <span> <string> <vector> <fmt/core.h> <nlohmann/json_fwd.hpp>)
    foreach(other ${ARGN})
        target_precompile_headers(${other} REUSE_FROM ${owner})
    endforeach()
endfunction()
