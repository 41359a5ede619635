cmake_minimum_required(VERSION 3.22)
project(envpack VERSION 0.2.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(ENVPACK_WERROR "Treat warnings as errors" OFF)
option(ENVPACK_UNITY "Compile the files of each folder together" ON)
option(ENVPACK_TESTS "Build the tests" OFF)
set(ENVPACK_OFFLINE "" CACHE FILEPATH "A finished envpack-offline, for toolchains that have no static libraries")
set(ENVPACK_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(CMAKE_CROSSCOMPILING) # scripts/targets builds only the installer
    include(cmake/CrossDependencies.cmake)
else()
    include(cmake/Dependencies.cmake)
endif()
include(cmake/Embed.cmake)
include(cmake/CompileTime.cmake)

add_library(envpack_options INTERFACE)
target_include_directories(envpack_options INTERFACE src .)
target_compile_definitions(envpack_options INTERFACE ENVPACK_VERSION="${PROJECT_VERSION}")
set(envpack_warnings -Wall -Wextra -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    $<$<BOOL:${ENVPACK_WERROR}>:-Werror>
    # GCC 12 reports overlaps that cannot happen in std::string's operator+ (GCC bug 105329).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread>)
target_compile_options(envpack_options INTERFACE ${envpack_warnings})

if(ENVPACK_SANITIZE)
    target_compile_options(envpack_options INTERFACE -g1 -fsanitize=${ENVPACK_SANITIZE} -fno-sanitize-recover=all)
    target_compile_definitions(envpack_options INTERFACE _GLIBCXX_ASSERTIONS)
    target_link_options(envpack_options INTERFACE -fsanitize=${ENVPACK_SANITIZE})
endif()

include(cmake/GpuProbe.cmake)
if(WIN32)
    set(system windows)
else()
    set(system posix)
    include(cmake/Tracer.cmake)
endif()

# Everything that runs on the target. It has no network, archive or YAML code.
add_library(envpack_core STATIC)
envpack_folders(envpack_core src/base src/base/${system} src/platform src/known src/binary patchers src/activate
    src/activate/${system} src/bundle src/host src/host/${system} src/audit src/selfcheck src/prefix src/install)
target_link_libraries(envpack_core PUBLIC envpack_options ${core_libraries})
file(GLOB check_scripts CONFIGURE_DEPENDS src/known/checks/*.py)
if(NOT CMAKE_CROSSCOMPILING)
    file(GLOB builder_files CONFIGURE_DEPENDS src/compile/*.py)
    list(APPEND builder_files ${tracer_file})
    add_dependencies(envpack_core tracer)
endif()
envpack_embed(envpack_core ${gpu_probe_file} ${check_scripts} ${builder_files}
    ${PROJECT_SOURCE_DIR}/src/selfcheck/python_steps.py ${PROJECT_SOURCE_DIR}/src/install/compile_bytecode.py)
add_dependencies(envpack_core gpu-probe)

add_library(envpack_cli STATIC)
envpack_folders(envpack_cli src/cli src/cli/offline)
target_link_libraries(envpack_cli PUBLIC envpack_core PRIVATE ${cli_libraries})

if(ENVPACK_OFFLINE)
    add_custom_target(envpack-offline ${CMAKE_COMMAND} -E copy_if_different ${ENVPACK_OFFLINE} envpack-offline)
else()
    if(NOT WIN32)
        find_library(ZSTD_STATIC libzstd.a REQUIRED)
        find_library(CRYPTO_STATIC libcrypto.a REQUIRED)
    endif()
    add_executable(envpack-offline src/cli/programs/envpack_offline.cpp)
    target_link_libraries(envpack-offline PRIVATE envpack_cli envpack_core ${ZSTD_STATIC} ${CRYPTO_STATIC})
    if(NOT ENVPACK_SANITIZE) # sanitizers need the dynamic loader
        target_link_options(envpack-offline PRIVATE -static -Wl,--gc-sections $<$<OR:$<CONFIG:Release>,$<BOOL:${CMAKE_CROSSCOMPILING}>>:-s>)
    endif()
endif()

if(CMAKE_CROSSCOMPILING)
    envpack_precompile(envpack_core envpack_cli)
    return()
endif()

add_library(envpack_builder STATIC)
envpack_folders(envpack_builder src/package src/fetch src/manifest src/manifest/foreign src/resolve src/compose src/compile
    src/prefetch src/pack src/rehearse src/export src/init)
target_link_libraries(envpack_builder PUBLIC envpack_core LibArchive::LibArchive CURL::libcurl yaml-cpp
    ${ZSTD_SHARED} ${DEFLATE} Iconv::Iconv OpenSSL::Crypto)

add_library(envpack_commands STATIC)
envpack_folders(envpack_commands src/cli/builder)
target_link_libraries(envpack_commands PUBLIC envpack_cli envpack_builder)

add_executable(envpack src/cli/programs/envpack.cpp)
target_link_libraries(envpack PRIVATE envpack_commands)
add_dependencies(envpack envpack-offline) # every bundle carries it

if(NOT ENVPACK_SANITIZE)
    include(cmake/Manuals.cmake)
    include(cmake/Install.cmake)
endif()

envpack_precompile(envpack_core envpack_builder envpack_cli envpack_commands envpack)

if(ENVPACK_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
