cmake_minimum_required(VERSION 3.21)
project(Resil VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

# The build tree has the shape of an installation, so the programs find each other by relative path.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(RESIL_WERROR "Treat compiler warnings as errors" OFF)
option(RESIL_TESTS "Build the tests" ON)
set(RESIL_OTHER_MPICC "" CACHE FILEPATH
  "The mpicc of a second MPI to serve: of MPICH's family if the first is Open MPI, or the reverse")
set(RESIL_INSTRUMENTER "" CACHE FILEPATH
  "A resil-instrumenter of this version to link to instead of building one; needs RESIL_TESTS=OFF")

add_compile_options(-Wall -Wextra $<$<BOOL:${RESIL_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE RESIL_VERSION="${PROJECT_VERSION}")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Dependencies)

add_subdirectory(runtime)
if(NOT RESIL_INSTRUMENTER)
  add_subdirectory(passes)
endif()
add_subdirectory(tool)
if(RESIL_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
