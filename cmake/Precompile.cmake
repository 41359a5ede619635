# Parsing the standard library and nlohmann-json is most of each file's compile time.
function(envpack_precompile owner)
    target_precompile_headers(${owner} PRIVATE <algorithm> <chrono> <deque> <functional> <future> <map> <memory>
        <mutex> <optional> <set> <span> <string> <vector> <fmt/core.h> <nlohmann/json.hpp>)
    foreach(other ${ARGN})
        target_precompile_headers(${other} REUSE_FROM ${owner})
    endforeach()
endfunction()
