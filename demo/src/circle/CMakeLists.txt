cmake_minimum_required(VERSION 3.20)
project(circle C)

find_package(units REQUIRED)
add_library(circle SHARED circle.c)
target_include_directories(circle INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(circle PRIVATE units)

install(TARGETS circle EXPORT circle)
install(EXPORT circle FILE circle-config.cmake DESTINATION lib/cmake/circle)
install(FILES circle.h DESTINATION include)
