cmake_minimum_required(VERSION 3.20)
project(units C)

add_library(units SHARED units.c)
target_include_directories(units INTERFACE $<INSTALL_INTERFACE:include>)

install(TARGETS units EXPORT units)
install(EXPORT units FILE units-config.cmake DESTINATION lib/cmake/units)
install(FILES units.h DESTINATION include)
