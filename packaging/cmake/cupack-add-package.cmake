cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# cupack_add_package(<name> PATH <recipe or folder> [EMBED] [INSTALL]
#                    [LIBRARIES <lib<module>.a or .so>...] [OPTIONS <option of cupack build>...])
#
# <name> is the package's name in its recipe. It becomes a target to link with, which brings the
# generated headers, the LIBRARIES and libcupack; with EMBED, the images too. Its CUPACK_TREE
# property is the package tree, and INSTALL adds that to what the project installs.
function(cupack_add_package name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED;INSTALL" "PATH" "LIBRARIES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cupack_add_package: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_PATH)
    message(FATAL_ERROR "cupack_add_package: PATH must name a recipe or a folder of sources")
  elseif(NOT CUPACK_EXECUTABLE)
    message(FATAL_ERROR "cupack_add_package: no cupack program; install it or set CUPACK_EXECUTABLE")
  endif()

  get_filename_component(path "${arg_PATH}" ABSOLUTE)
  string(REGEX REPLACE "[^A-Za-z0-9]" "_" id "${name}")
  set(work "${CMAKE_CURRENT_BINARY_DIR}/${name}.cupack")
  set(flat "${work}/flat")
  list(TRANSFORM arg_LIBRARIES PREPEND "${flat}/" OUTPUT_VARIABLE libraries)

  add_custom_command(
    OUTPUT "${work}/tree.stamp"
    COMMAND "${CUPACK_EXECUTABLE}" build "${path}" -o "${work}/tree" --stamp "${work}/tree.stamp"
            --depfile "${work}/tree.d" --flat "${flat}" ${arg_OPTIONS}
    # The Makefile generators add each depfile to those before it, and so would run this rule for
    # ever once a source is deleted.
    COMMAND "${CMAKE_COMMAND}" -E rm -f "CMakeFiles/${name}-build.dir/compiler_depend.internal"
    DEPENDS "${CUPACK_EXECUTABLE}"
    DEPFILE "${work}/tree.d"
    COMMENT "Building the kernel package ${name}"
    VERBATIM)
  # A rule of their own: with these on the rule above, Ninja before 1.12 would run it twice after a
  # new source.
  add_custom_command(
    OUTPUT "${work}/flat.stamp"
    BYPRODUCTS "${flat}/${id}_config.h" "${flat}/${id}_kernels.hpp" "${flat}/${id}_embed.c"
               "${flat}/${id}_embed.h" ${libraries}
    COMMAND "${CMAKE_COMMAND}" -E touch "${work}/flat.stamp"
    DEPENDS "${work}/tree.stamp"
    COMMENT ""
    VERBATIM)
  add_custom_target(${name}-build ALL DEPENDS "${work}/flat.stamp")

  if(arg_EMBED)
    add_library(${name} STATIC "${flat}/${id}_embed.c")
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    if(NOT CMAKE_C_COMPILER_LOADED)
      set_source_files_properties("${flat}/${id}_embed.c" PROPERTIES LANGUAGE CXX)
    endif()
    target_link_libraries(${name} PRIVATE cupack::libcupack)
  else()
    add_library(${name} INTERFACE)
  endif()
  add_dependencies(${name} ${name}-build)
  target_include_directories(${name} INTERFACE "${flat}" "${work}/tree/include")
  target_link_libraries(${name} INTERFACE ${libraries} cupack::libcupack)
  set_target_properties(${name} PROPERTIES CUPACK_TREE "${work}/tree")

  if(arg_INSTALL)
    install(CODE "execute_process(
      COMMAND [==[${CUPACK_EXECUTABLE}]==] install [==[${work}/tree]==] --allow-unsigned
              --prefix \"\${CMAKE_INSTALL_PREFIX}\"
      COMMAND_ERROR_IS_FATAL ANY)")
  endif()
endfunction()

cmake_policy(POP)
