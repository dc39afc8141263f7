# Both ways in which CMake projects use HIP: as a language, and as a package.
cmake_minimum_required(VERSION 3.21)
project(smoke LANGUAGES CXX HIP)

add_executable(as_language ../saxpy.hip)

find_package(hip REQUIRED CONFIG)
add_executable(as_package ../hiprtc.cpp)
target_link_libraries(as_package PRIVATE hip::host)
