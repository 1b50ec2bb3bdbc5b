# Turns functions.txt into the lists that the runtime includes, for the functions that this MPI has:
#
#   mpi_entries.inc     for entry/mpi_calls.cpp
#   mpi_wrappers.h      gives each wrapper a hidden name, since the entry point has MPI's
#   mpi_fortran.inc     for entry/fortran_calls.c
#   mpi_local.inc       for local.c
#   mpi_narrowed.inc    for large_counts.c
#   mpi_refused.inc     for refused.c
#   mpi_stateless.inc   for libc/refusals.c
#   mpi_levels.txt      for scripts/mpi-table

# Each kind with its type, and its type in a form for large counts if that differs. Any other kind
# is the name of a callback's type. Fortran counts an `index` from 1, and keeps a `value` in an
# integer. A `pointer` is written through.
foreach(entry
    "int|int" "logical|int" "index|int" "number|MPI_Fint" "double|double"
    "count|int|MPI_Count" "offset|int|MPI_Aint" "size|MPI_Aint|MPI_Count"
    "address|MPI_Aint" "position|MPI_Offset" "large|MPI_Count"
    "data|const void *" "buffer|void *" "value|void *" "pointer|void *"
    "text|const char *" "string|char *" "words|char **" "arguments|char ***" "ranges|rank_ranges"
    "comm|MPI_Comm" "file|MPI_File" "group|MPI_Group" "handler|MPI_Errhandler" "info|MPI_Info"
    "message|MPI_Message" "op|MPI_Op" "request|MPI_Request" "session|MPI_Session"
    "type|MPI_Datatype" "window|MPI_Win" "status|MPI_Status" "f08_status|MPI_F08_status")
  string(REPLACE "|" ";" entry "${entry}")
  list(GET entry 0 kind)
  list(GET entry 1 type_of_${kind})
  list(GET entry -1 type_of_${kind}_c)
endforeach()

# Sets `name`, `kind`, `form` (*, &, [], *[] or nothing) and `length`.
macro(read_parameter text)
  string(REGEX MATCH "^(.+):([A-Za-z0-9_]+)([*&]?<?)([a-z_]*)>?$" unused "${text}")
  set(name ${CMAKE_MATCH_1})
  set(kind ${CMAKE_MATCH_2})
  set(length "${CMAKE_MATCH_4}")
  string(REPLACE "<" "[]" form "${CMAKE_MATCH_3}")
endmacro()

# Sets `result`, and `parameters` and `arguments` in parentheses. `suffix` is _c or empty.
function(describe_call row suffix)
  set(result int PARENT_SCOPE)
  foreach(parameter ${row})
    read_parameter(${parameter})
    set(type "${type_of_${kind}${suffix}}")
    if(NOT type)
      set(type "MPI_${kind} *")
    endif()
    if(name STREQUAL "returns")
      set(result "${type}" PARENT_SCOPE)
      continue()
    endif()
    if(form STREQUAL "&" OR form STREQUAL "[]")
      set(type "const ${type}")
    endif()
    if(form)
      string(APPEND type " *")
    endif()
    list(APPEND declared "${type} ${name}")
    list(APPEND names ${name})
  endforeach()
  list(JOIN declared ", " declared)
  list(JOIN names ", " names)
  set(parameters "(${declared})" PARENT_SCOPE)
  set(arguments "(${names})" PARENT_SCOPE)
endfunction()

# Sets `steps`, which turn the program's handles into MPI's, and `owner`, the communicator that gets
# the errors. Packing is the same for all communicators of a job.
function(translate_handles row)
  set(owner NULL PARENT_SCOPE)
  foreach(parameter ${row})
    read_parameter(${parameter})
    if(NOT form AND kind MATCHES "^(type|op|info|comm)$")
      string(TOUPPER ${kind} macro)
      string(APPEND text " TRANSLATE_${macro}(${name})")
    endif()
    if(kind STREQUAL "comm")
      set(owner owner PARENT_SCOPE)
    endif()
  endforeach()
  set(steps "${text}" PARENT_SCOPE)
endfunction()

# Sets `steps`, which make ints of the large counts, and `arguments` for the ordinary form. A count
# and the type after it can become one larger element, unless a collective reduces them.
function(narrow_counts row)
  set(waiting "")
  foreach(parameter ${row} end:int)
    read_parameter(${parameter})
    if(waiting AND kind STREQUAL "type" AND NOT row MATCHES "op:op.*comm:comm")
      string(APPEND text " NARROW_ELEMENTS(${waiting}, ${name})")
    elseif(waiting)
      string(APPEND text " NARROW(${waiting})")
    endif()
    set(waiting "")
    if(NOT kind MATCHES "^(count|offset)$")
      list(APPEND names ${name})
      continue()
    endif()
    list(APPEND names narrow_${name})
    if(length)
      string(TOUPPER ${length} length)
      string(APPEND text " NARROW_LIST(${name}, ${length})")
    elseif(form)
      string(APPEND text " NARROW_RESULT(${name})")
    else()
      set(waiting ${name})
    endif()
  endforeach()
  list(POP_BACK names)
  list(JOIN names ", " names)
  if(row MATCHES "request:request")
    string(APPEND text " KEEP_LISTS_WITH(request)")
  endif()
  set(steps "${text}" PARENT_SCOPE)
  set(arguments "(${names})" PARENT_SCOPE)
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/fortran.cmake)

macro(add_function function support row suffix)
  set(level_of_${function} protected)
  describe_call("${row}" "${suffix}")
  string(APPEND wrappers "#pragma redefine_extname ${function} resil_${function}\n")
  string(APPEND entries "#undef ${function}\nENTRY(${result}, ${function}, ${parameters}, ${arguments})\n")
  if("${support}" STREQUAL "local")
    translate_handles("${row}")
    string(APPEND local "LOCAL(${function}, ${parameters}, ${arguments}, ${owner}, ${steps})\n")
  elseif("${support}" STREQUAL "constructor")
    translate_handles("${row}")
    string(APPEND local "CONSTRUCTOR(${function}, ${parameters}, ${arguments}, ${steps})\n")
  elseif(NOT "${suffix}" STREQUAL "")
    narrow_counts("${row}")
    string(APPEND narrowed "NARROWED(MPI_${short_name}, ${parameters}, ${arguments}, ${steps})\n")
  endif()
endmacro()

# MPICH declares its functions in the second and the third.
function(list_declared_functions)
  foreach(header ${RESIL_MPI_HEADER} ${mpi_include_dir}/mpi_proto.h ${mpi_include_dir}/mpio.h
                 ${ulfm_header})
    if(EXISTS ${header})
      file(READ ${header} more)
      string(APPEND text "${more}")
    endif()
  endforeach()
  string(REGEX MATCHALL "int +P?MPIX?_[A-Z][a-z0-9_]* *\\(|PMPIX?_[A-Z][a-z0-9_]* *\\(" names
    "${text}")
  list(TRANSFORM names REPLACE "^(int +)?P?(MPI[^ (]*).*" "\\2")
  list(REMOVE_DUPLICATES names)
  list(SORT names)
  set(functions ${names} PARENT_SCOPE)
  # MPI 4.1 made that list constant.
  string(REGEX MATCH "Pready_list\\(int length, (const )?int" unused "${text}")
  set(type_of_partition "${CMAKE_MATCH_1}int" PARENT_SCOPE)
endfunction()

function(generate_mpi_lists table)
  list_declared_functions()
  set(wrappers "typedef ${type_of_partition} listed_partition;\n")
  foreach(function ${functions})
    set(level_of_${function} refused)
    # The interfaces for tools have no bindings but C's.
    if(function MATCHES "^MPI_(T_.*|Pcontrol)$")
      set(level_of_${function} stateless)
    endif()
  endforeach()

  file(READ ${table} rows)
  string(REGEX REPLACE "#[^\n]*\n" "" rows "${rows}")
  string(REGEX REPLACE "\n +" " " rows "${rows}")
  # Square brackets would change how CMake splits a list.
  string(REPLACE "[" "<" rows "${rows}")
  string(REPLACE "]" ">" rows "${rows}")
  string(REGEX MATCHALL "[^\n]+" lines "${rows}")
  foreach(line ${lines})
    string(REGEX REPLACE " +" ";" row "${line}")
    list(POP_FRONT row short_name support)
    set(function MPI_${short_name})
    if(NOT level_of_${function})
      continue()
    endif()
    if(NOT support STREQUAL "alias")
      bind_for_fortran(${short_name} "${row}")
      string(APPEND fortran "${binding}")
    endif()
    if(support STREQUAL "stateless" OR (support STREQUAL "numbering" AND RESIL_MPI_NAME STREQUAL "MPICH"))
      set(level_of_${function} stateless)
    elseif(support STREQUAL "alias")
      set(level_of_${function} protected)
      string(APPEND entries "#undef ${function}\nALSO_NAMED(${function}, MPI_${row});\n")
    else()
      add_function(${function} ${support} "${row}" "")
      if(level_of_${function}_c AND NOT rows MATCHES "\n${short_name}_c ")
        add_function(${function}_c ${support} "${row}" _c)
      endif()
    endif()
  endforeach()

  foreach(function ${functions})
    string(APPEND levels "${function} ${level_of_${function}}\n")
    if(level_of_${function} STREQUAL "refused")
      string(APPEND refused "REFUSED(${function})\n")
    elseif(level_of_${function} STREQUAL "stateless")
      string(APPEND stateless "\"${function}\",\n")
    endif()
  endforeach()
  foreach(list entries fortran local narrowed refused stateless)
    file(CONFIGURE OUTPUT mpi_${list}.inc CONTENT "${${list}}")
  endforeach()
  file(CONFIGURE OUTPUT mpi_wrappers.h CONTENT "${wrappers}")
  file(CONFIGURE OUTPUT mpi_levels.txt CONTENT "${levels}")
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS mpi/functions.txt)
generate_mpi_lists(${CMAKE_CURRENT_LIST_DIR}/functions.txt)
