# Builds the runtime and the C tools for each of Debian's MPIs that is installed, in mpi/NAME/ of the
# build tree. Each bin/ also gets that MPI's own commands under their plain names.
include(ExternalProject)

function(resil_build_for name suffix)
  foreach(command mpicc mpicxx mpirun)
    find_program(RESIL_TEST_${name}_${command} ${command}.${suffix})
    if(NOT RESIL_TEST_${name}_${command})
      return()
    endif()
  endforeach()
  set(root ${PROJECT_BINARY_DIR}/mpi/${name})
  # Not links: these commands go by the name that they are called with.
  foreach(command mpicc mpicxx mpirun)
    file(GENERATE OUTPUT ${root}/bin/${command}
      CONTENT "#!/bin/sh\nexec '${RESIL_TEST_${name}_${command}}' \"$@\"\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                       WORLD_READ WORLD_EXECUTE)
  endforeach()
  ExternalProject_Add(resil_for_${name}
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${root}
    CMAKE_ARGS --log-level=WARNING
      -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
      -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
      -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      -DMPI_C_COMPILER=${RESIL_TEST_${name}_mpicc}
      -DRESIL_INSTRUMENTER=$<TARGET_FILE:resil-instrumenter>
      -DRESIL_TESTS=OFF
      -DRESIL_WERROR=${RESIL_WERROR}
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
endfunction()

resil_build_for(openmpi4 openmpi)
resil_build_for(mpich mpich)

add_library(mpich_yield MODULE Inputs/yield.c)
target_link_libraries(mpich_yield PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(mpich_yield PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mpi/mpich/lib)
