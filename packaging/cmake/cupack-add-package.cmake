cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# Sets `result` to `text` in a form that stays one argument of a custom command, whatever it holds.
function(_cupack_literal result text)
  string(REPLACE ">" "$<ANGLE-R>" text "${text}")
  string(REPLACE ";" "$<SEMICOLON>" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Sets `result` to the project's command for `language`, with the flags of each of `configurations`
# under a generator expression.
function(_cupack_compiler_command result language configurations)
  set(prefix CMAKE_${language})
  string(REPLACE "'" "'\\''" compiler "${${prefix}_COMPILER}")
  set(command "'${compiler}' ${${prefix}_COMPILER_ARG1}")
  if(CMAKE_SYSROOT)
    string(APPEND command " '--sysroot=${CMAKE_SYSROOT}'")
  endif()
  string(APPEND command " ${${prefix}_FLAGS} ${CMAKE_SHARED_LINKER_FLAGS}")
  _cupack_literal(command "${command}")
  foreach(configuration IN LISTS configurations)
    string(TOUPPER "${configuration}" type)
    _cupack_literal(flags "${${prefix}_FLAGS_${type}} ${CMAKE_SHARED_LINKER_FLAGS_${type}}")
    string(APPEND command "$<$<CONFIG:${configuration}>: ${flags}>")
  endforeach()
  if(${prefix}_STANDARD)
    set(dialect EXTENSION)
    if(DEFINED ${prefix}_EXTENSIONS AND NOT ${prefix}_EXTENSIONS)
      set(dialect STANDARD)
    endif()
    list(JOIN ${prefix}${${prefix}_STANDARD}_${dialect}_COMPILE_OPTION " " standard)
    string(APPEND command " ${standard}")
  endif()
  set(${result} "${command}" PARENT_SCOPE)
endfunction()

# Sets `result` to the options that hand the project's compilers, flags and libdir to cupack.
function(_cupack_project_settings result configurations)
  set(options "")
  if(CMAKE_CXX_COMPILER_LOADED)
    _cupack_compiler_command(command CXX "${configurations}")
    list(APPEND options --cxx "${command}")
  endif()
  if(CMAKE_C_COMPILER_LOADED)
    _cupack_compiler_command(command C "${configurations}")
    list(APPEND options --cc "${command}")
  endif()
  if(NOT options)
    message(FATAL_ERROR "cupack_add_package: PROJECT_SETTINGS needs the language C or CXX")
  endif()
  if(CMAKE_INSTALL_LIBDIR)
    set(libdir "${CMAKE_INSTALL_LIBDIR}")
    cmake_path(IS_PREFIX CMAKE_INSTALL_PREFIX "${libdir}" NORMALIZE is_below_prefix)
    if(is_below_prefix)
      cmake_path(RELATIVE_PATH libdir BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    endif()
    list(APPEND options --project-libdir "${libdir}")
  endif()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

# Sets `result` to the words of the list named `list`, such that a CMake list that was given as an
# option's value stays one value. Without quotes that can be known only where cupack wants a list.
function(_cupack_options result list)
  set(options "")
  set(state other)
  foreach(word IN LISTS ${list})
    string(REPLACE ";" "$<SEMICOLON>" word "${word}")
    if(word MATCHES "^--(targets|modules)$")
      set(state awaits_list)
    elseif(word MATCHES "^--(targets|modules)=")
      set(state in_list)
    elseif(word MATCHES "^(-|\\$<)" AND NOT state STREQUAL "awaits_list")
      set(state other)
    elseif(state STREQUAL "awaits_list")
      set(state in_list)
    elseif(state STREQUAL "in_list")
      string(APPEND options ",${word}")
      continue()
    endif()
    list(APPEND options "${word}")
  endforeach()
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
# One of them may be called <name>, which then makes no target of its own.
function(cupack_add_package name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED;INSTALL;PROJECT_SETTINGS;ARRAYS" "PATH"
                        "LIBRARIES;INTO;OBJECTS;DEPENDS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cupack_add_package: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_PATH)
    message(FATAL_ERROR "cupack_add_package: PATH must name a recipe or a folder of sources")
  elseif((arg_ARRAYS OR arg_OBJECTS) AND NOT arg_INTO)
    message(FATAL_ERROR "cupack_add_package: ARRAYS and OBJECTS need INTO, with the target to hold them")
  elseif(name IN_LIST arg_INTO AND (arg_EMBED OR arg_LIBRARIES))
    message(FATAL_ERROR "cupack_add_package: EMBED and LIBRARIES need a target called ${name} for "
                        "the package; rename yours, and keep its file's name with OUTPUT_NAME")
  elseif(NOT CUPACK_EXECUTABLE)
    message(FATAL_ERROR "cupack_add_package: no cupack program; install it or set CUPACK_EXECUTABLE")
  endif()

  get_filename_component(path "${arg_PATH}" ABSOLUTE)
  string(MAKE_C_IDENTIFIER "${name}" id)
  set(work "${CMAKE_CURRENT_BINARY_DIR}/${name}.cupack")
  set(configurations "${CMAKE_BUILD_TYPE}")
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(multi_config AND (arg_PROJECT_SETTINGS OR arg_OPTIONS MATCHES "\\$<CONFIG"))
    if(CMAKE_VERSION VERSION_LESS 3.21)
      message(FATAL_ERROR "cupack_add_package: a package for each configuration needs CMake 3.21")
    endif()
    set(configurations "${CMAKE_CONFIGURATION_TYPES}")
    string(APPEND work "/$<CONFIG>")
  endif()
  set(flat "${work}/flat")
  list(TRANSFORM arg_LIBRARIES PREPEND "${flat}/" OUTPUT_VARIABLE libraries)
  set(taken_in ${arg_OBJECTS})
  if(arg_ARRAYS)
    list(APPEND taken_in ${id}_images.c ${id}_images.h)
  endif()
  list(TRANSFORM taken_in PREPEND "${flat}/" OUTPUT_VARIABLE sources)
  set(settings "")
  if(arg_PROJECT_SETTINGS)
    _cupack_project_settings(settings "${configurations}")
  endif()
  _cupack_options(options arg_OPTIONS)
  # That is how distributions configure CMake.
  if(FETCHCONTENT_FULLY_DISCONNECTED)
    list(APPEND settings --offline)
  endif()
  set(jobserver "")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
    set(jobserver JOB_SERVER_AWARE TRUE)
  endif()

  set(build "${CUPACK_EXECUTABLE}" build "${path}" -o "${work}/tree" --flat "${flat}" ${settings}
            ${options})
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

  # A source's properties are set by its path, which may hold no generator expression.
  set(flat_folders "${flat}")
  if(flat MATCHES "\\$<CONFIG>")
    list(TRANSFORM configurations REPLACE ".+" "${CMAKE_CURRENT_BINARY_DIR}/${name}.cupack/\\0/flat"
         OUTPUT_VARIABLE flat_folders)
  endif()

  if(arg_EMBED)
    add_library(${name} STATIC "${flat}/${id}_embed.c")
    # In a folder of its own, since a library of the project's may have the same file name.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                             ARCHIVE_OUTPUT_DIRECTORY "${work}")
    if(NOT CMAKE_C_COMPILER_LOADED)
      list(TRANSFORM flat_folders APPEND "/${id}_embed.c" OUTPUT_VARIABLE files)
      set_source_files_properties(${files} PROPERTIES LANGUAGE CXX)
    endif()
    target_link_libraries(${name} PRIVATE cupack::libcupack)
  elseif(NOT name IN_LIST arg_INTO)
    add_library(${name} INTERFACE)
  endif()
  if(NOT name IN_LIST arg_INTO)
    add_dependencies(${name} ${name}-build)
    target_include_directories(${name} INTERFACE "${flat}" "${work}/tree/include")
    target_link_libraries(${name} INTERFACE ${libraries} cupack::libcupack)
  endif()
  set_target_properties(${name} PROPERTIES CUPACK_TREE "${work}/tree")

  foreach(target IN LISTS arg_INTO)
    add_dependencies(${target} ${name}-build)
    target_sources(${target} PRIVATE ${sources})
    target_include_directories(${target} PRIVATE "${flat}" "${work}/tree/include")
    foreach(folder IN LISTS flat_folders)
      foreach(file IN LISTS taken_in)
        set_source_files_properties("${folder}/${file}" TARGET_DIRECTORY ${target}
                                    PROPERTIES GENERATED TRUE)
      endforeach()
      if(arg_ARRAYS AND NOT CMAKE_C_COMPILER_LOADED)
        set_source_files_properties("${folder}/${id}_images.c" TARGET_DIRECTORY ${target}
                                    PROPERTIES LANGUAGE CXX)
      endif()
    endforeach()
  endforeach()

  if(arg_INSTALL)
    # CMake makes the prefix "/" empty.
    install(CODE "execute_process(
      COMMAND [==[${CUPACK_EXECUTABLE}]==] install [==[${work}/tree]==]
              --prefix \"\${CMAKE_INSTALL_PREFIX}/\"
              --allow-unsigned --allow-downgrade --allow-foreign-host
      COMMAND_ERROR_IS_FATAL ANY)")
  endif()
endfunction()

cmake_policy(POP)
