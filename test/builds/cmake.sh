#!/usr/bin/env bash
# CC=resilcc under CMake with find_package(MPI), in a program of C and C++ with a precompiled
# header.
# RUN: scenario %t %s

mv main.c main.cpp
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(ring C CXX)
find_package(MPI REQUIRED)
add_library(ring STATIC ring.c)
target_link_libraries(ring PRIVATE MPI::MPI_C)
add_executable(app main.cpp)
target_precompile_headers(app PRIVATE <stdio.h>)
target_link_libraries(app PRIVATE ring MPI::MPI_CXX)
END
CC=resilcc CXX=resilcxx cmake -B build -DCMAKE_BUILD_TYPE=Release
cmake --build build --parallel 2
same-result plain build/app
