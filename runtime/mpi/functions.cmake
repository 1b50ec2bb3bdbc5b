# Lists the functions of the MPI headers for unprotected.c and scripts/mpi-table.

# These take no communicator, datatype, operation or request, so MPI answers them itself.
set(harmless Aint_.* Add_error_.* Dims_create Error_class Error_string Get_library_version
  Get_version Is_thread_main Pcontrol Query_thread
  Status_c2f.* Status_f.* Status_set_cancelled T_.* Test_cancelled Type_match_size Wtick)
list(JOIN harmless "|" harmless)

if(NOT EXISTS ${ulfm_header})
  message(FATAL_ERROR "The MPI in ${mpi_include_dir} has no ULFM; use Open MPI 5 "
                      "(set MPI_C_COMPILER to its mpicc)")
endif()

file(READ ${RESIL_MPI_HEADER} standard_text)
file(READ ${ulfm_header} ulfm_text)
string(REGEX MATCHALL "int +P?MPIX?_[A-Z][a-z0-9_]* *\\(|PMPIX?_[A-Z][a-z0-9_]* *\\(" names
  "${standard_text}${ulfm_text}")
list(TRANSFORM names REPLACE "^(int +)?P?(MPI[^ (]*).*" "\\2")
list(REMOVE_DUPLICATES names)
list(JOIN names "\n" lines)
file(CONFIGURE OUTPUT mpi_names.txt CONTENT "${lines}\n")

list(FILTER names EXCLUDE REGEX "^MPI_(${harmless})$")
list(TRANSFORM names REPLACE "(.+)" "UNPROTECTED(\\1)\n")
list(JOIN names "" rows)
file(CONFIGURE OUTPUT mpi_functions.inc CONTENT "${rows}")
