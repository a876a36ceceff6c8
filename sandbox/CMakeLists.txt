find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CURL REQUIRED)

if(APPLE)
  set(system macos)
else()
  set(system linux)
endif()
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE folders CONFIGURE_DEPENDS
  src/confinement/*.cpp src/limits/*.cpp src/mirror/*.cpp src/network/*.cpp src/ssh/*.cpp
  src/machine/*.cpp
  src/vm/*.cpp src/${system}/*.cpp)
add_library(galley_sandbox STATIC ${sources} ${folders})
# GCC warns of a coroutine that holds a file's private types, unless that file is compiled alone.
# It also takes the allocator of Asio's coroutines for a mismatch, once that is inlined.
set_source_files_properties(src/network/proxy.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS -Wno-mismatched-new-delete)
target_include_directories(galley_sandbox
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_compile_features(galley_sandbox PUBLIC cxx_std_20)
target_compile_options(galley_sandbox INTERFACE $<INSTALL_INTERFACE:${stop_token_flags}>)
target_link_options(galley_sandbox INTERFACE $<INSTALL_INTERFACE:${stop_token_flags}>)
target_link_libraries(galley_sandbox PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers CURL::libcurl)

if(NOT APPLE)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(libseccomp REQUIRED IMPORTED_TARGET GLOBAL libseccomp>=2.5)
  target_link_libraries(galley_sandbox PRIVATE PkgConfig::libseccomp)
  add_subdirectory(executor)
endif()
if(TARGET galley_executor)
  set(executor ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/galley-executor)
  add_dependencies(galley_sandbox galley_executor)
  set_source_files_properties(src/machine/executor_program.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON OBJECT_DEPENDS ${executor}
    COMPILE_DEFINITIONS
    "GALLEY_EXECUTOR_FILE=\"${executor}\";GALLEY_EXECUTOR_IS_STATIC=$<BOOL:${GALLEY_CAN_LINK_STATICALLY}>")
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS vm/boot.sh vm/build-system.sh)
file(READ vm/boot.sh vm_boot_script)
file(READ vm/build-system.sh vm_build_script)
configure_file(src/vm/scripts.hpp.in generated/vm/scripts.hpp @ONLY)
target_include_directories(galley_sandbox PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Boost.Process is a compiled library from 1.86 on.
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  set(boost_components COMPONENTS process)
  find_package(Boost REQUIRED CONFIG ${boost_components})
  target_link_libraries(galley_sandbox PRIVATE Boost::process)
else()
  target_compile_definitions(galley_sandbox PRIVATE BOOST_PROCESS_USE_STD_FS)
endif()

add_library(galley::sandbox ALIAS galley_sandbox)
set_target_properties(galley_sandbox PROPERTIES EXPORT_NAME sandbox)

include(CMakePackageConfigHelpers)
configure_file(galley-config.cmake.in galley-config.cmake @ONLY)
write_basic_package_version_file(galley-config-version.cmake COMPATIBILITY SameMinorVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/galley)
install(TARGETS galley_sandbox EXPORT galley-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/galley TYPE INCLUDE)
install(EXPORT galley-targets NAMESPACE galley:: DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/galley-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/galley-config-version.cmake DESTINATION ${package_folder})
