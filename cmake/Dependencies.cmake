# All from the distribution; scripts/setup installs them on Debian.
if(SKBUILD AND NOT ENVPACK_LIBRARIES_FROM)
    message(STATUS "pip compiles envpack from source. If a library is missing, run its scripts/setup first.")
endif()
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(CURL REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED) # headers only: see src/base/fmt_library.cpp
find_path(TOML_HEADERS toml++/toml.h REQUIRED)
find_library(ZSTD_SHARED zstd REQUIRED)
find_library(DEFLATE deflate REQUIRED)
find_package(Iconv REQUIRED)

set(core_libraries nlohmann_json::nlohmann_json Threads::Threads)
set(cli_libraries CLI11::CLI11)
