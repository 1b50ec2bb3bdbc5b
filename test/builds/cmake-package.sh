#!/usr/bin/env bash
# find_package(Resil) finds an installation that has been moved, and resil_instrument works with
# the project's own compiler and launcher.
# RUN: scenario %t %s

cmake --install "$BUILD_DIR" --prefix "$PWD/installed"
mv installed 'moved here'

mv main.c main.cpp
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(ring C CXX)
find_package(MPI REQUIRED)
find_package(Resil 0.1 REQUIRED)
add_library(ring STATIC ring.c)
target_link_libraries(ring MPI::MPI_C)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE MPI::MPI_CXX ring)
resil_instrument(app ring)
resil_instrument(app)
END
printf '#!/bin/sh\ntouch launched\nexec "$@"\n' >launcher
chmod +x launcher
CC=$RESIL_CC CXX=$RESIL_CXX cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved here" \
    -DCMAKE_C_COMPILER_LAUNCHER="$PWD/launcher" -DCMAKE_C_FLAGS='-Wall -Werror' \
    -DCMAKE_CXX_FLAGS='-Wall -Werror'
cmake --build build
same-result plain build/app
test -f build/launched
ldd build/app | grep 'moved here/lib/libresil'
ninja -C build -t deps | grep ring.h

echo 'resil_instrument(absent)' >>CMakeLists.txt
not cmake build 2>&1 | grep "there is no target 'absent'"
rm -r 'moved here'
