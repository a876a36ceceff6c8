cmake_minimum_required(VERSION 3.24)
project(greeter CXX)

include(FetchContent)
FetchContent_Declare(doctest URL https://intranet.test/files/doctest.tar.gz
  TLS_VERIFY ON TLS_CAINFO "$ENV{SSL_CERT_FILE}")
FetchContent_MakeAvailable(doctest)

add_library(greeting SHARED greeting.cpp)
add_executable(greeting_test greeting_test.cpp)
target_include_directories(greeting_test PRIVATE ${doctest_SOURCE_DIR})
target_link_libraries(greeting_test PRIVATE greeting)

enable_testing()
add_test(NAME greets COMMAND greeting_test)
