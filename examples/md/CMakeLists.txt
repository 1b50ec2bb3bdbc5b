# `cmake -B build` sets up the plain program, and `CXX=resilcxx cmake -B build` the one that survives
# lost ranks.
cmake_minimum_required(VERSION 3.13)
project(md LANGUAGES CXX)

find_package(MPI REQUIRED)

add_executable(md main.cpp simulation.cpp slab.cpp)
target_compile_features(md PRIVATE cxx_std_17)
target_link_libraries(md PRIVATE MPI::MPI_CXX)
