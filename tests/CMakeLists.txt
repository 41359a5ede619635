find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*_test.cpp)
add_executable(unit-tests unit/main.cpp ${unit_sources})
set_target_properties(unit-tests PROPERTIES UNITY_BUILD ${ENVPACK_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(unit-tests PRIVATE envpack_builder doctest::doctest rapidcheck)
target_compile_options(unit-tests PRIVATE -O0) # they compile in a third of the time

add_test(NAME unit COMMAND unit-tests)
add_test(NAME scenarios COMMAND /usr/bin/python3 -m pytest tests/scenarios --numprocesses auto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(scenarios PROPERTIES ENVIRONMENT ENVPACK_BUILD_DIR=${PROJECT_BINARY_DIR})

# The doubles are loaded by the probe, which has no sanitizer and no libstdc++.
foreach(name driver libraries)
    add_library(fake-${name} MODULE doubles/fake_${name}.cpp)
    target_compile_options(fake-${name} PRIVATE ${envpack_warnings} -fno-exceptions)
endforeach()
set_target_properties(fake-driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY driver OUTPUT_NAME cuda SUFFIX .so.1)

if(ENVPACK_SANITIZE MATCHES fuzzer)
    add_executable(fuzz-parsers fuzz/parsers.cpp)
    target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)
else()
    add_library(fuzz-parsers OBJECT EXCLUDE_FROM_ALL fuzz/parsers.cpp) # for the linter
endif()
target_link_libraries(fuzz-parsers PRIVATE envpack_builder)
