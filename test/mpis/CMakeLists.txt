# Puts the commands of Debian's MPIs under their plain names in mpi/NAME/bin/ of the build tree.
# MPICH is served by the second runtime. Open MPI 4 gets a runtime and C tools of its own there.
include(ExternalProject)

find_program(RESIL_TEST_OPENMPI4 mpicc.openmpi)
if(RESIL_TEST_OPENMPI4)
  set(root ${PROJECT_BINARY_DIR}/mpi/openmpi4)
  # Not links: these commands go by the name that they are called with.
  foreach(command mpicc mpicxx mpifort mpirun)
    string(REPLACE mpicc ${command} path ${RESIL_TEST_OPENMPI4})
    file(GENERATE OUTPUT ${root}/bin/${command} CONTENT "#!/bin/sh\nexec '${path}' \"$@\"\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                       WORLD_READ WORLD_EXECUTE)
  endforeach()
  ExternalProject_Add(resil_for_openmpi4
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${root}
    CMAKE_ARGS --log-level=WARNING
      -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
      -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
      -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      -DMPI_C_COMPILER=${RESIL_TEST_OPENMPI4}
      -DRESIL_INSTRUMENTER=$<TARGET_FILE:resil-instrumenter>
      -DRESIL_TESTS=OFF
      -DRESIL_WERROR=${RESIL_WERROR}
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
endif()

if(RESIL_OTHER_MPICC MATCHES "mpicc.mpich$")
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/mpi/mpich/bin)
  cmake_path(REPLACE_FILENAME RESIL_OTHER_MPICC hydra_pmi_proxy OUTPUT_VARIABLE proxy)
  file(CREATE_LINK ${proxy} ${PROJECT_BINARY_DIR}/mpi/mpich/bin/hydra_pmi_proxy SYMBOLIC)
  foreach(command mpicc mpicxx mpifort mpirun)
    string(REPLACE mpicc ${command} path ${RESIL_OTHER_MPICC})
    file(CREATE_LINK ${path} ${PROJECT_BINARY_DIR}/mpi/mpich/bin/${command} SYMBOLIC)
  endforeach()
endif()

add_library(mpich_yield MODULE Inputs/yield.c)
target_link_libraries(mpich_yield PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(mpich_yield PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mpi/mpich/lib)
