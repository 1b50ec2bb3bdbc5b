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
resil_find_library(zstd::zstd zstd zstd.h libzstd-dev)
resil_find_library(cJSON::cjson cjson cjson/cJSON.h libcjson-dev)

if(NOT RESIL_INSTRUMENTER)
  include(Llvm)
endif()
