# A project of its own, which scripts/fuzz builds. It compiles only the parsers.
cmake_minimum_required(VERSION 3.25)
project(galley_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libgit2 REQUIRED IMPORTED_TARGET libgit2)

set(root ${PROJECT_SOURCE_DIR}/../..)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers})
add_link_options(${sanitizers})
include_directories(${root}/protocol/include ${root}/sandbox/include ${root}/sandbox/src
  ${root}/server)
link_libraries(fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libgit2)

file(GLOB targets CONFIGURE_DEPENDS *.cpp)
add_executable(galley_fuzz ${targets})

# Compiles the sources, which are named from the repository's root, as one unit.
function(galley_parsers name)
  list(TRANSFORM ARGN PREPEND ${root}/)
  add_library(${name} OBJECT ${ARGN})
  target_sources(galley_fuzz PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

galley_parsers(edit server/base/characters.cpp server/changes/diff/abridgement.cpp
  server/changes/diff/hunks.cpp server/tools/text/long_lines.cpp server/tools/text/look_alikes.cpp
  server/tools/text/text_edit.cpp server/tools/text/text_match.cpp)
galley_parsers(model protocol/src/json.cpp server/base/text.cpp server/http/event_stream.cpp
  server/model/api/codec.cpp server/model/api/printed_calls.cpp server/model/api/text_filter.cpp)
galley_parsers(network sandbox/src/network/hosts.cpp sandbox/src/network/proxy_request.cpp
  sandbox/src/paths.cpp)
galley_parsers(policy server/policy/command_match.cpp server/policy/implied_commands.cpp
  server/policy/rule.cpp server/policy/shell_script.cpp)
foreach(api anthropic chat ollama responses)
  galley_parsers(${api} server/model/api/${api}_codec.cpp)
endforeach()
