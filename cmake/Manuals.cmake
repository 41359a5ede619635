# Man pages and completions, in the build folder's share/.
add_executable(write-manuals)
envpack_folders(write-manuals src/cli/manuals)
target_link_libraries(write-manuals PRIVATE envpack_commands)
add_custom_command(TARGET write-manuals POST_BUILD COMMAND write-manuals ${PROJECT_BINARY_DIR}/share)
