# Builds the runtime a second time, for RESIL_OTHER_MPICC, and adds that MPI's row to `rows`. The
# second build is configured at once, since the row comes from it.

set(other_build ${PROJECT_BINARY_DIR}/mpi/other)
execute_process(COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${other_build}
  -G ${CMAKE_GENERATOR} --log-level=WARNING -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
  -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
  -DMPI_C_COMPILER=${RESIL_OTHER_MPICC} -DRESIL_TESTS=OFF -DRESIL_WERROR=${RESIL_WERROR}
  -DRESIL_INSTRUMENTER=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/resil-instrumenter
  "-DRESIL_RUNTIME_RPATH=$ORIGIN/.."
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(READ ${other_build}/mpis.inc row)
if(row MATCHES "${RESIL_IS_MPICH}},\n$")
  message(FATAL_ERROR "RESIL_OTHER_MPICC is of the same family as ${MPI_C_COMPILER}; name one of "
                      "Open MPI and one of MPICH's family")
endif()
string(REPLACE "\"lib\"" "\"lib/resil-other-mpi\"" row "${row}")
string(APPEND rows "${row}")

set(other_runtime ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/resil-other-mpi/libresil.so)
add_custom_target(other_runtime ALL
  COMMAND ${CMAKE_COMMAND} --build ${other_build} --target resil
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${other_build}/lib/libresil.so ${other_runtime})
install(PROGRAMS ${other_runtime} DESTINATION lib/resil-other-mpi)
