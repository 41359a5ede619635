# The probe must start on glibc 2.17 and use no libstdc++, whatever compiles it.
file(GLOB probe_sources CONFIGURE_DEPENDS src/host/probe/*.cpp)
add_executable(gpu-probe ${probe_sources})
set(gpu_probe_file ${PROJECT_BINARY_DIR}/embedded/gpu-probe)
set_target_properties(gpu-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/embedded)
target_compile_options(gpu-probe PRIVATE ${envpack_warnings})
target_compile_options(gpu-probe PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)
target_link_options(gpu-probe PRIVATE -s -nodefaultlibs -Wl,--wrap=__libc_start_main)
# Before 2.34 these two were libraries of their own, and old drivers expect threads to be there.
target_link_libraries(gpu-probe PRIVATE -Wl,--no-as-needed -l:libdl.so.2 -l:libpthread.so.0 -lc)
