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
# On x86 the library can choose its vector instructions at run time, if it was built to.
include(CheckLibraryExists)
check_library_exists(${xxhash_LIBRARY} XXH3_128bits_dispatch "" RESIL_HAS_XXH_DISPATCH)
if(RESIL_HAS_XXH_DISPATCH AND EXISTS ${xxhash_INCLUDE_DIR}/xxh_x86dispatch.h)
  target_compile_definitions(xxHash::xxhash INTERFACE RESIL_HAS_XXH_DISPATCH)
endif()
resil_find_library(zstd::zstd zstd zstd.h libzstd-dev)
resil_find_library(ISAL::isal isal isa-l/erasure_code.h libisal-dev)
resil_find_library(cJSON::cjson cjson cjson/cJSON.h libcjson-dev)
resil_find_library(sodium::sodium sodium sodium.h libsodium-dev)
resil_find_library(elfutils::dw dw elfutils/libdwfl.h libdw-dev)
resil_find_library(elfutils::elf elf gelf.h libelf-dev)

if(NOT RESIL_INSTRUMENTER)
  include(Llvm)
endif()
