cmake_minimum_required(VERSION 3.20)
project(mine VERSION 3.2.0 LANGUAGES C CXX)
include(GNUInstallDirs)

set(gen "${CMAKE_CURRENT_BINARY_DIR}/gen")
add_custom_command(
  OUTPUT "${gen}/factor.h"
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/factor.h.in" "${gen}/factor.h"
  DEPENDS factor.h.in
  VERBATIM)

set(GPU_TARGETS 80 CACHE STRING "The GPUs to build for")
add_library(mine mine.c)
find_package(cupack REQUIRED)
cupack_add_package(demo PATH kernels PROJECT_SETTINGS INSTALL
  INTO mine ARRAYS OBJECTS tuning.o
  DEPENDS "${gen}/factor.h"
  OPTIONS --external "gen=${gen}" --targets "${GPU_TARGETS}" --package-version ${PROJECT_VERSION})

add_executable(program main.c)
target_link_libraries(program PRIVATE mine)
install(TARGETS mine)
