find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CURL REQUIRED)

if(APPLE)
  set(system macos)
else()
  set(system linux)
endif()
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/mirror/*.cpp src/network/*.cpp src/${system}/*.cpp)
add_library(galley_sandbox STATIC ${sources})
# GCC warns of a coroutine that holds a file's private types, unless that file is compiled alone.
set_source_files_properties(src/network/proxy.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(galley_sandbox PUBLIC include PRIVATE src)
target_link_libraries(galley_sandbox PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers CURL::libcurl)

# Boost.Process is a compiled library from 1.86 on.
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  find_package(Boost REQUIRED CONFIG COMPONENTS process)
  target_link_libraries(galley_sandbox PRIVATE Boost::process)
else()
  target_compile_definitions(galley_sandbox PRIVATE BOOST_PROCESS_USE_STD_FS)
endif()
