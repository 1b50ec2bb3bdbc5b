# find_package(Resil) gives:
#
#   Resil::resil                the runtime and its headers
#   resil_instrument(target...) instruments the C, C++ and Fortran sources of each target as they
#                               are compiled, and links the runtime

if(CMAKE_VERSION VERSION_LESS 3.13)
  set(Resil_FOUND FALSE)
  set(Resil_NOT_FOUND_MESSAGE "Resil needs CMake 3.13 or later")
  return()
endif()

get_filename_component(_resil_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET Resil::resil)
  add_executable(Resil::cli IMPORTED)
  set_target_properties(Resil::cli PROPERTIES IMPORTED_LOCATION "${_resil_prefix}/bin/resil")

  # The wrapper knows which runtime suits the project's MPI.
  set(_resil_question "${_resil_prefix}/bin/resilcc")
  if(MPI_C_COMPILER MATCHES "(^|/)mpi[^/]*$")
    list(INSERT _resil_question 0 ${CMAKE_COMMAND} -E env "RESIL_MPICC=${MPI_C_COMPILER}")
  endif()
  execute_process(COMMAND ${_resil_question} --showme:libdirs OUTPUT_VARIABLE _resil_answer
    RESULT_VARIABLE _resil_status)
  if(NOT _resil_status EQUAL 0)
    set(Resil_FOUND FALSE)
    set(Resil_NOT_FOUND_MESSAGE "Resil has no runtime for this MPI; see the message above")
    return()
  endif()
  separate_arguments(_resil_answer UNIX_COMMAND "${_resil_answer}")
  list(GET _resil_answer 0 _resil_runtime)
  string(APPEND _resil_runtime /libresil.so)

  # Link options come before all libraries, which puts the runtime ahead of the MPI that it
  # interposes, in whatever order the project names them.
  add_library(Resil::resil SHARED IMPORTED)
  set_target_properties(Resil::resil PROPERTIES
    IMPORTED_LOCATION "${_resil_runtime}"
    INTERFACE_INCLUDE_DIRECTORIES "${_resil_prefix}/include"
    INTERFACE_LINK_OPTIONS "LINKER:--push-state,--no-as-needed,${_resil_runtime},--pop-state")
  foreach(_resil_variable question answer status runtime)
    unset(_resil_${_resil_variable})
  endforeach()
endif()
unset(_resil_prefix)

# A compiler launcher sees each source's exact command, with generator expressions, per-file flags
# and sources that are added later.
function(_resil_set_launcher target language)
  get_target_property(resil Resil::cli IMPORTED_LOCATION)
  get_target_property(earlier ${target} ${language}_COMPILER_LAUNCHER)
  if(resil IN_LIST earlier)
    return()
  endif()
  set(launcher "${resil}" compile)
  if(earlier)
    list(TRANSFORM earlier PREPEND --launcher=)
    list(APPEND launcher ${earlier})
  endif()
  set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER ${launcher})
endfunction()

function(resil_instrument)
  if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "resil_instrument needs a Makefile or Ninja generator; with "
                        "${CMAKE_GENERATOR}, configure with CC=resilcc CXX=resilcxx instead")
  endif()
  if(NOT ARGN)
    message(FATAL_ERROR "resil_instrument needs a target, as in resil_instrument(app)")
  endif()
  foreach(target IN LISTS ARGN)
    if(NOT TARGET ${target})
      message(FATAL_ERROR "resil_instrument: there is no target '${target}'; "
                          "call it after add_executable or add_library")
    endif()
    _resil_set_launcher(${target} C)
    _resil_set_launcher(${target} CXX)
    _resil_set_launcher(${target} Fortran)
    # Not target_link_libraries, whose plain and keyword forms cannot be mixed on one target.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Resil::resil)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Resil::resil)
  endforeach()
endfunction()
