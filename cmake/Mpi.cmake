# Finds the MPI and its launcher, and tells all C code which they are.

set(MPI_CXX_SKIP_MPICXX ON)
# Debian keeps several MPIs side by side, as mpicc.mpich, mpicxx.mpich, mpirun.mpich and so on.
if(MPI_C_COMPILER MATCHES "^(.*)mpicc([^/]*)$" AND NOT MPI_CXX_COMPILER)
  find_program(MPI_CXX_COMPILER ${CMAKE_MATCH_1}mpicxx${CMAKE_MATCH_2})
endif()
find_package(MPI REQUIRED COMPONENTS C CXX)

# FindMPI takes the first mpiexec on PATH, which may belong to another MPI than the compiler does.
cmake_path(GET MPI_C_COMPILER PARENT_PATH mpi_bin_dir)
cmake_path(GET MPI_C_COMPILER EXTENSION suffix)
find_program(RESIL_MPIRUN NAMES mpirun${suffix} mpiexec${suffix} NAMES_PER_DIR
  HINTS "${mpi_bin_dir}" REQUIRED)

find_file(RESIL_MPI_HEADER mpi.h HINTS ${MPI_C_INCLUDE_DIRS} ${MPI_C_HEADER_DIR} REQUIRED)
cmake_path(GET RESIL_MPI_HEADER PARENT_PATH mpi_include_dir)
file(READ ${RESIL_MPI_HEADER} header)
set(ulfm_header ${mpi_include_dir}/openmpi/mpiext/mpiext_ftmpi_c.h)
set(RESIL_HAS_ULFM 0)
if(header MATCHES "#define +OMPI_MAJOR_VERSION +([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 4)
  set(RESIL_MPI_NAME "Open MPI ${CMAKE_MATCH_1}")
  if(CMAKE_MATCH_1 GREATER_EQUAL 5 AND EXISTS ${ulfm_header})
    set(RESIL_HAS_ULFM 1)
  endif()
elseif(header MATCHES "#define +MPICH_VERSION ")
  set(RESIL_MPI_NAME MPICH)
else()
  message(FATAL_ERROR "The MPI in ${mpi_include_dir} is neither Open MPI 4 or later nor MPICH; "
                      "set MPI_C_COMPILER to the mpicc of one of those")
endif()
message(STATUS "Resil is built for ${RESIL_MPI_NAME}, with ${RESIL_MPIRUN}")

# The instrumenter is the same for every MPI, and takes minutes to build.
set(mpi_definitions RESIL_MPIRUN="${RESIL_MPIRUN}" RESIL_HAS_ULFM=${RESIL_HAS_ULFM}
  RESIL_MPI_NAME="${RESIL_MPI_NAME}")
add_compile_definitions("$<$<COMPILE_LANGUAGE:C>:${mpi_definitions}>")
