# Finds the MPI and its launcher, and tells all C code which they are.

# FindMPI would go on using what it has cached of another MPI.
if(RESIL_LAST_MPICC AND NOT RESIL_LAST_MPICC STREQUAL MPI_C_COMPILER)
  get_cmake_property(stale CACHE_VARIABLES)
  list(FILTER stale INCLUDE REGEX "^(RESIL_)?MPI")
  list(REMOVE_ITEM stale MPI_C_COMPILER)
  if(NOT MPI_CXX_COMPILER STREQUAL RESIL_LAST_MPICXX)
    list(REMOVE_ITEM stale MPI_CXX_COMPILER)
  endif()
  foreach(variable IN LISTS stale)
    unset(${variable} CACHE)
  endforeach()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
# Debian keeps several MPIs side by side, as mpicc.mpich, mpicxx.mpich, mpirun.mpich and so on.
if(MPI_C_COMPILER MATCHES "^(.*)mpicc([^/]*)$" AND NOT MPI_CXX_COMPILER)
  find_program(MPI_CXX_COMPILER ${CMAKE_MATCH_1}mpicxx${CMAKE_MATCH_2})
endif()
find_package(MPI REQUIRED COMPONENTS C CXX)
set(RESIL_LAST_MPICC ${MPI_C_COMPILER} CACHE INTERNAL "")
set(RESIL_LAST_MPICXX ${MPI_CXX_COMPILER} CACHE INTERNAL "")

find_file(RESIL_MPI_HEADER mpi.h HINTS ${MPI_C_INCLUDE_DIRS} ${MPI_C_HEADER_DIR} REQUIRED)
cmake_path(GET RESIL_MPI_HEADER PARENT_PATH mpi_include_dir)
file(READ ${RESIL_MPI_HEADER} header)
set(ulfm_header ${mpi_include_dir}/openmpi/mpiext/mpiext_ftmpi_c.h)
set(RESIL_HAS_ULFM 0 CACHE INTERNAL "")
if(header MATCHES "#define +OMPI_MAJOR_VERSION +([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 4)
  set(RESIL_MPI_NAME "Open MPI ${CMAKE_MATCH_1}")
  set(debian_suffix openmpi)
  # In another series the functions that runtime/ulfm/ stands in for have other signatures.
  string(REGEX REPLACE ".*#define +OMPI_MAJOR_VERSION +([0-9]+).*#define +OMPI_MINOR_VERSION +([0-9]+).*"
    "\\1.\\2" series "${header}")
  file(READ ${PROJECT_SOURCE_DIR}/runtime/options/open_mpi_versions.def tested)
  string(FIND "${tested}" "(\"${series}." place)
  if(EXISTS ${ulfm_header} AND place GREATER -1)
    set(RESIL_HAS_ULFM 1 CACHE INTERNAL "")
  elseif(EXISTS ${ulfm_header})
    set(why_no_ulfm "spares are not tested with Open MPI ${series}")
  endif()
elseif(header MATCHES "#define +MPICH_VERSION ")
  set(RESIL_MPI_NAME MPICH)
  set(debian_suffix mpich)
else()
  message(FATAL_ERROR "The MPI in ${mpi_include_dir} is neither Open MPI 4 or later nor MPICH; "
                      "set MPI_C_COMPILER to the mpicc of one of those")
endif()

if(NOT why_no_ulfm)
  set(why_no_ulfm "${RESIL_MPI_NAME} has no fault tolerance (ULFM), which spares need")
endif()

# FindMPI takes the first mpiexec on PATH, which may belong to another MPI than the compiler does.
# So may Debian's plain mpirun.
cmake_path(GET MPI_C_COMPILER PARENT_PATH mpi_bin_dir)
find_program(RESIL_MPIRUN NAMES mpirun.${debian_suffix} mpirun mpiexec NAMES_PER_DIR
  HINTS "${mpi_bin_dir}" REQUIRED)
message(STATUS "Resil is built for ${RESIL_MPI_NAME}, with ${RESIL_MPIRUN}")

# The instrumenter is the same for every MPI, and takes minutes to build.
set(mpi_definitions RESIL_HAS_ULFM=${RESIL_HAS_ULFM} RESIL_MPI_NAME="${RESIL_MPI_NAME}"
  RESIL_WHY_NO_ULFM="${why_no_ulfm}")
add_compile_definitions("$<$<COMPILE_LANGUAGE:C>:${mpi_definitions}>")

# A row for tool/common/mpis.c. The runtime of the other family has a build of its own.
set(why "\"${why_no_ulfm}\"")
if(RESIL_HAS_ULFM)
  set(why NULL)
endif()
string(COMPARE EQUAL ${RESIL_MPI_NAME} MPICH RESIL_IS_MPICH)
set(rows "{\"${RESIL_MPI_NAME}\", \"${MPI_C_COMPILER}\", \"${MPI_CXX_COMPILER}\", \"${RESIL_MPIRUN}\", ${why}, \"lib\", ${RESIL_IS_MPICH}},\n")
if(RESIL_OTHER_MPICC)
  include(OtherMpi)
endif()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/mpis.inc CONTENT "${rows}")
