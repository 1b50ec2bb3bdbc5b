# Finds the Clang and LLVM that the instrumenter is built against.

set(RESIL_LLVM_MAJOR 19 CACHE STRING "The version of Clang to build against: 19 or 22")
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
