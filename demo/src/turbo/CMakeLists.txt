cmake_minimum_required(VERSION 3.20)
project(turbo C)

add_library(turbo SHARED turbo.c)
target_include_directories(turbo INTERFACE $<INSTALL_INTERFACE:include>)

install(TARGETS turbo EXPORT turbo)
install(EXPORT turbo FILE turbo-config.cmake DESTINATION lib/cmake/turbo)
install(FILES turbo.h DESTINATION include)
