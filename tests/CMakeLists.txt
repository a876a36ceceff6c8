find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(galley_unit_tests ${sources})
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(galley_unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/sandbox/src)
target_link_libraries(galley_unit_tests PRIVATE galley_session doctest::doctest)
# Optimising assertions takes longer than running them.
target_compile_options(galley_unit_tests PRIVATE -O0)

# Compiled apart from the others, whose using-directives would clash with the session's names.
file(GLOB sources CONFIGURE_DEPENDS unit/session/*.cpp)
add_library(galley_session_tests OBJECT ${sources})
target_include_directories(galley_session_tests PRIVATE unit)
target_link_libraries(galley_session_tests PRIVATE galley_session doctest::doctest)
target_compile_options(galley_session_tests PRIVATE -O0)
target_link_libraries(galley_unit_tests PRIVATE galley_session_tests)

# Only their seeds run here. scripts/fuzz builds them with libFuzzer.
file(GLOB targets CONFIGURE_DEPENDS fuzz/*_target.cpp)
add_library(galley_fuzz_targets STATIC ${targets})
target_include_directories(galley_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/sandbox/src)
target_link_libraries(galley_fuzz_targets PRIVATE galley_tools)
target_compile_options(galley_fuzz_targets PRIVATE -O0)
target_link_libraries(galley_unit_tests PRIVATE galley_fuzz_targets)

add_executable(galley_box_example ${PROJECT_SOURCE_DIR}/examples/box/box_example.cpp)
target_link_libraries(galley_box_example PRIVATE galley_sandbox)
