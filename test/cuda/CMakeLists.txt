# The stand-in for a GPU. One file goes by the names of CUDA's runtime, its driver and cuBLAS.
find_program(RESIL_NVCC nvcc HINTS ${PROJECT_SOURCE_DIR}/.deps/cuda/bin)
if(NOT RESIL_NVCC)
  return()
endif()
execute_process(COMMAND ${RESIL_NVCC} --dryrun -c none.cu ERROR_VARIABLE steps)
string(REGEX MATCH "INCLUDES=\"-I([^\"]*)" unused "${steps}")
cmake_path(SET headers NORMALIZE "${CMAKE_MATCH_1}")
set(RESIL_CUDA_HEADERS ${headers} CACHE INTERNAL "")
string(REGEX MATCH "CUDACC_VER_MAJOR__=([0-9]+)" unused "${steps}")
set(major ${CMAKE_MATCH_1})

set(directory ${PROJECT_BINARY_DIR}/test/cuda/lib)
add_library(cudart SHARED
  stand_in/device.cpp stand_in/driver.cpp stand_in/kernels.cpp stand_in/runtime.cpp)
set_target_properties(cudart PROPERTIES
  CXX_STANDARD 20 SOVERSION ${major} LIBRARY_OUTPUT_DIRECTORY ${directory})
target_include_directories(cudart SYSTEM PRIVATE ${headers})
target_include_directories(cudart PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(cudart PRIVATE xxHash::xxhash ${CMAKE_DL_LIBS})
file(CONFIGURE OUTPUT versions.map CONTENT
  "libcudart.so.${major} { cuda*; __cuda*; }; libcublas.so.${major} { cublas*; };\n")
target_link_options(cudart PRIVATE
  LINKER:-Bsymbolic LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map)
file(MAKE_DIRECTORY ${directory})
foreach(name libcuda.so.1 libcublas.so.${major})
  file(CREATE_LINK libcudart.so.${major} ${directory}/${name} SYMBOLIC)
endforeach()
