# What `cmake --install` and cpack ship. Everything is found relative to bin/, so the tree may be moved.
set(ENVPACK_LIBRARIES_FROM "" CACHE PATH "Ship the shared libraries that come from this folder")
set(ENVPACK_BWRAP "" CACHE FILEPATH "Ship this bubblewrap, whose libraries come from that folder too")
set(ENVPACK_TARGETS_FROM ${PROJECT_BINARY_DIR}/targets CACHE PATH "What scripts/targets has made, if anything")

install(TARGETS envpack DESTINATION bin)
install(PROGRAMS ${PROJECT_BINARY_DIR}/envpack-offline DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
install(DIRECTORY share/ DESTINATION share/envpack USE_SOURCE_PERMISSIONS)
install(FILES README.md README.zh.md LICENSE DESTINATION share/doc/envpack)
install(DIRECTORY docs licenses manifests DESTINATION share/doc/envpack PATTERN *.lock EXCLUDE)
install(DIRECTORY ${ENVPACK_TARGETS_FROM}/ DESTINATION libexec/envpack/targets USE_SOURCE_PERMISSIONS OPTIONAL
    PATTERN qemu-* EXCLUDE)

if(SKBUILD) # pip is building the wheel, on a machine that may have neither solver
    execute_process(COMMAND ${CMAKE_COMMAND} -E env ENVPACK_BIN_DIR=${PROJECT_BINARY_DIR}/solvers
        ${PROJECT_SOURCE_DIR}/scripts/setup --solvers COMMAND_ERROR_IS_FATAL ANY)
endif()
foreach(solver micromamba uv)
    string(TOUPPER ENVPACK_${solver} setting)
    find_program(${setting} ${solver} HINTS ${PROJECT_BINARY_DIR}/solvers)
    set(magic "")
    if(${setting})
        file(REAL_PATH ${${setting}} program)
        file(READ ${program} magic LIMIT 4 HEX)
    endif()
    if(magic STREQUAL 7f454c46) # not a launcher script, which would work on this machine alone
        install(PROGRAMS ${program} DESTINATION libexec/envpack RENAME ${solver})
    else()
        install(CODE "message(FATAL_ERROR \"cannot ship ${solver}: run scripts/setup, or set ${setting}\")")
    endif()
endforeach()

# The notices of what is compiled into the programs.
foreach(package libc6 libgcc-s1 libssl-dev libzstd-dev libfmt-dev libcli11-dev nlohmann-json3-dev libtomlplusplus-dev
    mingw-w64-common libgcrypt-mingw-w64-dev libgpg-error-mingw-w64-dev)
    if(EXISTS /usr/share/doc/${package}/copyright)
        file(REAL_PATH /usr/share/doc/${package}/copyright notice)
        install(FILES ${notice} DESTINATION share/doc/envpack/licenses RENAME ${package}.txt)
    endif()
endforeach()

# Ships the program's libraries from ENVPACK_LIBRARIES_FROM. Each is a file with the name that the program asks
# for, since a wheel can hold no links.
function(install_libraries_of program destination)
    install(CODE "set(program \"${program}\")\nset(from \"${ENVPACK_LIBRARIES_FROM}\")\nset(to ${destination})")
    install(CODE [[
        file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
            POST_INCLUDE_REGEXES "^${from}/" "/bin/\\.\\./lib/" POST_EXCLUDE_REGEXES .)
        foreach(library ${libraries})
            file(REAL_PATH "${library}" content)
            cmake_path(GET library FILENAME name)
            file(INSTALL "${content}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${to}" RENAME "${name}")
        endforeach()
    ]])
endfunction()

if(ENVPACK_LIBRARIES_FROM)
    set_target_properties(envpack PROPERTIES INSTALL_RPATH $ORIGIN/../lib/envpack)
    target_link_options(envpack PRIVATE -Wl,--disable-new-dtags) # an RPATH beats LD_LIBRARY_PATH
    install_libraries_of($<TARGET_FILE:envpack> lib/envpack)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses DESTINATION share/doc/envpack OPTIONAL)
endif()

if(ENVPACK_BWRAP) # it looks for its libraries in ../lib, so it gets a folder of its own
    install(PROGRAMS ${ENVPACK_BWRAP} DESTINATION libexec/envpack/bubblewrap/bin)
    install_libraries_of(${ENVPACK_BWRAP} libexec/envpack/bubblewrap/lib)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME envpack-${PROJECT_VERSION}-linux-64)
set(CPACK_PACKAGE_CONTACT "The envpack project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Carries a GPU Python environment to servers with no internet")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Resolves, audits and bundles conda and PyPI packages, and installs them offline.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS bubblewrap)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, squashfs-tools")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, qemu-user-static, libstdc++6-arm64-cross, wine")
include(CPack)
