# The executor starts commands inside a container or a VM. It is linked statically, so that it runs
# in any image, and is embedded in the sandbox library. It is also the launcher under bubblewrap.
include(CheckCXXSourceCompiles)
# Flags for the rest of Galley, such as a sanitizer's, may not suit a static program.
set(CMAKE_CXX_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "-static -s -Wl,--gc-sections")
set(CMAKE_CXX_STANDARD_LIBRARIES "")
set(CMAKE_REQUIRED_LINK_OPTIONS -static)
check_cxx_source_compiles("int main() { throw 0; }" GALLEY_CAN_LINK_STATICALLY)
if(NOT GALLEY_CAN_LINK_STATICALLY)
  message(WARNING "The static C and C++ libraries are missing, so only the native runtime is built.")
  set(CMAKE_EXE_LINKER_FLAGS "-s -Wl,--gc-sections")
endif()

file(GLOB own CONFIGURE_DEPENDS *.cpp)
set(shared environment.cpp fd.cpp paths.cpp machine/wire.cpp machine/multiplexer.cpp linux/listening_ports.cpp
  linux/open_paths.cpp linux/system.cpp linux/socket_table.cpp linux/limits/proc_files.cpp
  linux/limits/process_probes.cpp linux/binding.cpp linux/launcher/messages.cpp
  linux/seccomp/installation.cpp)
list(TRANSFORM shared PREPEND ../src/)
add_executable(galley_executor ${own} ${shared})
set_target_properties(galley_executor PROPERTIES OUTPUT_NAME galley-executor)
target_include_directories(galley_executor PRIVATE ../include ../src)
target_include_directories(galley_executor SYSTEM PRIVATE
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(galley_executor PRIVATE GALLEY_IN_MACHINE FMT_HEADER_ONLY=1)
target_compile_options(galley_executor PRIVATE -ffunction-sections -fdata-sections)
