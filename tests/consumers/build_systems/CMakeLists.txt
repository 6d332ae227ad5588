cmake_minimum_required(VERSION 3.20)
project(demo-program C)

find_package(cupack 1.0 REQUIRED)
cupack_add_package(demo PATH kernels EMBED INSTALL LIBRARIES libtuning.a)

add_executable(program main.c)
set_target_properties(program PROPERTIES OUTPUT_NAME demo)
target_link_libraries(program PRIVATE demo)
install(TARGETS program)
