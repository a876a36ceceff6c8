# A project of its own, which uses the installed sandbox library.
cmake_minimum_required(VERSION 3.25)
project(box_example LANGUAGES CXX)

find_package(galley 0.1 REQUIRED)
add_executable(box_example box_example.cpp)
target_link_libraries(box_example PRIVATE galley::sandbox)
