# envpack_embed(TARGET FILE...) links the files' bytes into TARGET, for base/embedded.hpp to find.
function(envpack_embed target)
    set(data "")
    set(rows "")
    set(enter ".pushsection .rodata")
    set(leave ".popsection")
    set(hidden "__attribute__((visibility(\"hidden\")))")
    if(WIN32)
        set(enter ".section .rdata")
        set(leave ".text")
        set(hidden "")
    endif()
    foreach(file ${ARGN})
        cmake_path(GET file FILENAME name)
        string(MAKE_C_IDENTIFIER "embedded_${name}" symbol)
        string(CONFIGURE [[
__asm__("@enter@\n@symbol@_start:\n.incbin \"@file@\"\n@symbol@_end:\n@leave@");
extern "C" @hidden@ const char @symbol@_start[], @symbol@_end[];
]] definition @ONLY)
        string(APPEND data "${definition}")
        string(APPEND rows "    if (name == \"${name}\") return {${symbol}_start, ${symbol}_end};\n")
    endforeach()

    set(source ${PROJECT_BINARY_DIR}/embedded/files.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "base/embedded.hpp"
#include <stdexcept>
@data@
std::string_view envpack::embedded_file(std::string_view name) {
@rows@    throw std::out_of_range("no such file is embedded");
}
]])
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
