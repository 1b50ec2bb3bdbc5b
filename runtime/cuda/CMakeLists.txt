# Without a Clang that can write PTX, the processor sums the blocks of a GPU.
set(ptx ${CMAKE_CURRENT_BINARY_DIR}/sum_blocks.ptx)
find_program(RESIL_PTX_COMPILER NAMES clang-19 clang-22 clang)
set(to_ptx ${RESIL_PTX_COMPILER} -x cuda --cuda-device-only --cuda-gpu-arch=sm_60 -nocudainc
  -nocudalib --cuda-path=${CMAKE_CURRENT_BINARY_DIR}/none -O3 -mllvm -inline-threshold=100000 -S
  -Wno-unused-command-line-argument -I${PROJECT_SOURCE_DIR}/runtime -idirafter ${xxhash_INCLUDE_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR}/sum_blocks.cu -o ${ptx})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sum_blocks.cu ../base/sums.h)
execute_process(COMMAND ${to_ptx} RESULT_VARIABLE status ERROR_VARIABLE errors)
if(NOT status EQUAL 0)
  message(STATUS "Checkpoints of GPUs will be slower, since no Clang can write PTX: ${errors}")
  file(WRITE ${ptx} "")
endif()

add_library(resil-cuda SHARED
  access.c allocation.c answers.c backend.c binaries.c fatbin.c handles.c objects.c real.c)
set_source_files_properties(access.c PROPERTIES
  OBJECT_DEPENDS ${ptx} COMPILE_DEFINITIONS SUM_BLOCKS_PTX="${ptx}")
set_target_properties(resil-cuda PROPERTIES
  C_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(resil-cuda PRIVATE ..)
target_link_libraries(resil-cuda PRIVATE xxHash::xxhash zstd::zstd Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(resil-cuda PRIVATE LINKER:--as-needed LINKER:--no-undefined LINKER:-z,now
  LINKER:-T,${PROJECT_SOURCE_DIR}/runtime/constant_size.ld)
install(TARGETS resil-cuda DESTINATION lib)
