# Lists the functions of the MPI headers for unprotected.c and scripts/mpi-table.

# These take no communicator, datatype, operation or request, so MPI answers them itself.
set(harmless Aint_.* Add_error_.* Dims_create Error_class Error_string Get_library_version
  Get_version Is_thread_main Pcontrol Query_thread
  Status_c2f.* Status_f.* Status_set_cancelled T_.* Test_cancelled Type_match_size Wtick)
if(RESIL_MPI_NAME STREQUAL MPICH)
  # All its handles but files are their own Fortran numbers.
  list(APPEND harmless "(Comm|Errhandler|Group|Info|Message|Op|Request|Type|Win)_(c2f|f2c)")
endif()
list(JOIN harmless "|" harmless)

# MPICH declares its functions in the second and the third.
set(text "")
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
list(JOIN names "\n" lines)
file(CONFIGURE OUTPUT mpi_names.txt CONTENT "${lines}\n")

list(FILTER names EXCLUDE REGEX "^MPI_(${harmless})$")
list(TRANSFORM names REPLACE "(.+)" "UNPROTECTED(\\1)\n")
list(JOIN names "" rows)
file(CONFIGURE OUTPUT mpi_functions.inc CONTENT "${rows}")
