# For another platform's installer. scripts/targets has put its headers and libraries in CMAKE_FIND_ROOT_PATH.
include_directories(SYSTEM ${CMAKE_FIND_ROOT_PATH}/include)
find_package(Threads REQUIRED)
set(core_libraries Threads::Threads)

if(WIN32)
    enable_language(C)
    add_library(zstd STATIC ${CMAKE_FIND_ROOT_PATH}/zstd.c)
    target_compile_options(zstd PRIVATE -O2)
    add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN _FILE_OFFSET_BITS=64)
    list(APPEND core_libraries zstd gcrypt gpg-error ws2_32 crypt32 shlwapi version cfgmgr32)
endif()
