# envpack_embed(TARGET NAME FILE [DEPENDENCY]) defines envpack::embedded::NAME(), which returns FILE's bytes.
function(envpack_embed target name file)
    set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "base/embedded.hpp"
__asm__(".pushsection .rodata\n@name@_start:\n.incbin \"@file@\"\n@name@_end:\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char @name@_start[], @name@_end[];
std::string_view envpack::embedded::@name@() { return {@name@_start, @name@_end}; }
]])
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
    if(ARGN)
        add_dependencies(${target} ${ARGN})
    endif()
endfunction()
