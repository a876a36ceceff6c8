cmake_minimum_required(VERSION 3.25)
project(galley VERSION 0.1.0 LANGUAGES CXX)

option(GALLEY_TESTS "Build the unit tests" ON)
option(GALLEY_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${GALLEY_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Most of the time to compile or lint a file goes to the standard headers, so a folder is one unit.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

# libc++ before version 20, as on macOS, has std::jthread only behind a flag.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_LIBCPP_VERSION version USES_LIBCXX)
check_cxx_symbol_exists(__cpp_lib_jthread version HAS_JTHREAD)
if(USES_LIBCXX AND NOT HAS_JTHREAD)
  set(stop_token_flags -fexperimental-library)
  add_compile_options(${stop_token_flags})
  add_link_options(${stop_token_flags})
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_subdirectory(protocol)
add_subdirectory(sandbox)
add_subdirectory(server)
add_subdirectory(packaging)
if(GALLEY_TESTS)
  add_subdirectory(tests)
endif()
