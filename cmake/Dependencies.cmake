# Finds what Resil is built against. Nothing is downloaded or installed here.

find_package(Threads REQUIRED)

include(Mpi)

# Defines the imported target `target` for a library that comes without a dependable CMake package.
function(resil_find_library target library header debian_package)
  find_path(${library}_INCLUDE_DIR ${header})
  find_library(${library}_LIBRARY ${library})
  if(NOT ${library}_INCLUDE_DIR OR NOT ${library}_LIBRARY)
    message(FATAL_ERROR "lib${library} or ${header} was not found; install it "
                        "(Debian: ${debian_package}) or add its prefix to CMAKE_PREFIX_PATH")
  endif()
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${${library}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${library}_INCLUDE_DIR}")
endfunction()

resil_find_library(xxHash::xxhash xxhash xxhash.h libxxhash-dev)
resil_find_library(cJSON::cjson cjson cjson/cJSON.h libcjson-dev)

set(RESIL_LLVM_MAJOR 19)
find_package(LLVM ${RESIL_LLVM_MAJOR}.1 REQUIRED CONFIG HINTS /usr/lib/llvm-${RESIL_LLVM_MAJOR})
find_package(Clang REQUIRED CONFIG HINTS "${LLVM_INSTALL_PREFIX}" NO_DEFAULT_PATH)

add_library(resil_clang INTERFACE)
target_link_libraries(resil_clang INTERFACE clang-cpp LLVM)
target_include_directories(resil_clang SYSTEM INTERFACE ${CLANG_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_definitions(resil_clang INTERFACE
  RESIL_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(resil_clang INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
# gcc sees a null `this` in Clang's lazy pointers once they are inlined, system headers or not.
target_compile_options(resil_clang INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-nonnull>)
