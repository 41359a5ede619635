# Man pages and completions, in the build folder's share/.
file(GLOB manual_sources CONFIGURE_DEPENDS src/cli/manuals/*.cpp)
add_executable(write-manuals ${manual_sources})
target_link_libraries(write-manuals PRIVATE envpack_commands)
add_custom_command(TARGET write-manuals POST_BUILD COMMAND write-manuals ${PROJECT_BINARY_DIR}/share)
