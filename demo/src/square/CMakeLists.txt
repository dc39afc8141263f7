cmake_minimum_required(VERSION 3.20)
project(square C)

find_package(units REQUIRED)
add_library(square SHARED square.c)
target_include_directories(square INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(square PRIVATE units)

install(TARGETS square EXPORT square)
install(EXPORT square FILE square-config.cmake DESTINATION lib/cmake/square)
install(FILES square.h DESTINATION include)
