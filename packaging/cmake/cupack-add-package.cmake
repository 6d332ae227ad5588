cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# Sets `result` to the options that hand the project's compiler, flags and libdir to cupack.
function(_cupack_project_settings result)
  if(CMAKE_CXX_COMPILER_LOADED)
    set(language CXX)
  elseif(CMAKE_C_COMPILER_LOADED)
    set(language C)
  else()
    message(FATAL_ERROR "cupack_add_package: PROJECT_SETTINGS needs the language C or CXX")
  endif()
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(command "'${CMAKE_${language}_COMPILER}' ${CMAKE_${language}_COMPILER_ARG1}")
  if(CMAKE_SYSROOT)
    string(APPEND command " '--sysroot=${CMAKE_SYSROOT}'")
  endif()
  foreach(flags IN ITEMS CMAKE_${language}_FLAGS CMAKE_SHARED_LINKER_FLAGS)
    string(APPEND command " ${${flags}} ${${flags}_${type}}")
  endforeach()
  set(options --cxx "${command}")
  if(CMAKE_INSTALL_LIBDIR)
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
               OUTPUT_VARIABLE libdir)
    cmake_path(RELATIVE_PATH libdir BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    list(APPEND options --libdir "${libdir}")
  endif()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

# cupack_add_package(<name> PATH <recipe or folder> [EMBED] [INSTALL] [PROJECT_SETTINGS]
#                    [LIBRARIES <lib<module>.a or .so>...]
#                    [INTO <target>... [ARRAYS] [OBJECTS <module>.o...]]
#                    [DEPENDS <file or target>...] [OPTIONS <option of cupack build>...])
#
# <name> is the package's name in its recipe. It becomes a target to link with, which brings the
# generated headers, the LIBRARIES and libcupack; with EMBED, the images too. Its CUPACK_TREE
# property is the package tree, and INSTALL adds that to what the project installs.
#
# The targets after INTO take in the ARRAYS and OBJECTS as their own sources, and need no libcupack.
function(cupack_add_package name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED;INSTALL;PROJECT_SETTINGS;ARRAYS" "PATH"
                        "LIBRARIES;INTO;OBJECTS;DEPENDS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cupack_add_package: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_PATH)
    message(FATAL_ERROR "cupack_add_package: PATH must name a recipe or a folder of sources")
  elseif((arg_ARRAYS OR arg_OBJECTS) AND NOT arg_INTO)
    message(FATAL_ERROR "cupack_add_package: ARRAYS and OBJECTS need INTO, with the target to hold them")
  elseif(NOT CUPACK_EXECUTABLE)
    message(FATAL_ERROR "cupack_add_package: no cupack program; install it or set CUPACK_EXECUTABLE")
  endif()

  get_filename_component(path "${arg_PATH}" ABSOLUTE)
  string(MAKE_C_IDENTIFIER "${name}" id)
  set(work "${CMAKE_CURRENT_BINARY_DIR}/${name}.cupack")
  set(flat "${work}/flat")
  list(TRANSFORM arg_LIBRARIES PREPEND "${flat}/" OUTPUT_VARIABLE libraries)
  list(TRANSFORM arg_OBJECTS PREPEND "${flat}/" OUTPUT_VARIABLE sources)
  if(arg_ARRAYS)
    list(APPEND sources "${flat}/${id}_images.c" "${flat}/${id}_images.h")
  endif()
  set(settings "")
  if(arg_PROJECT_SETTINGS)
    _cupack_project_settings(settings)
  endif()
  set(jobserver "")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
    set(jobserver JOB_SERVER_AWARE TRUE)
  endif()

  set(build "${CUPACK_EXECUTABLE}" build "${path}" -o "${work}/tree" --flat "${flat}" ${settings}
            ${arg_OPTIONS})
  add_custom_command(
    OUTPUT "${work}/tree.stamp"
    COMMAND ${build} --stamp "${work}/tree.stamp" --depfile "${work}/tree.d"
    # The Makefile generators add each depfile to those before it, and so would run this rule for
    # ever once a source is deleted.
    COMMAND "${CMAKE_COMMAND}" -E rm -f "CMakeFiles/${name}-build.dir/compiler_depend.internal"
    DEPENDS "${CUPACK_EXECUTABLE}" ${arg_DEPENDS}
    DEPFILE "${work}/tree.d"
    COMMENT "Building the kernel package ${name}"
    ${jobserver}
    VERBATIM)
  # A rule of their own: with these on the rule above, Ninja before 1.12 would run it twice after a
  # new source. This run has nothing to do unless one of them was removed.
  add_custom_command(
    OUTPUT "${work}/flat.stamp"
    BYPRODUCTS "${flat}/${id}_config.h" "${flat}/${id}_kernels.hpp" "${flat}/${id}_embed.c"
               "${flat}/${id}_embed.h" ${libraries} ${sources}
    COMMAND ${build} --stamp "${work}/flat.stamp" --quiet
    DEPENDS "${work}/tree.stamp"
    COMMENT ""
    ${jobserver}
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

  foreach(target IN LISTS arg_INTO)
    add_dependencies(${target} ${name}-build)
    target_sources(${target} PRIVATE ${sources})
    target_include_directories(${target} PRIVATE "${flat}" "${work}/tree/include")
    if(sources)
      set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES GENERATED TRUE)
    endif()
    if(arg_ARRAYS AND NOT CMAKE_C_COMPILER_LOADED)
      set_source_files_properties("${flat}/${id}_images.c" TARGET_DIRECTORY ${target}
                                  PROPERTIES LANGUAGE CXX)
    endif()
  endforeach()

  if(arg_INSTALL)
    install(CODE "execute_process(
      COMMAND [==[${CUPACK_EXECUTABLE}]==] install [==[${work}/tree]==]
              --prefix \"\${CMAKE_INSTALL_PREFIX}\"
              --allow-unsigned --allow-downgrade --allow-foreign-host
      COMMAND_ERROR_IS_FATAL ANY)")
  endif()
endfunction()

cmake_policy(POP)
