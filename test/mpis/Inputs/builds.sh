#!/usr/bin/env bash
# The wrappers' answers and the CMake package give programs that use this MPI and its runtime.

prefix=$(dirname "$(command -v resilcc)")/..

takes_checkpoints() {
    rm -f events
    RESIL_EVERY=4 RESIL_EVENTS=events timeout 20 mpirun -n 2 "$1" </dev/null >out
    diff <(timeout 20 mpirun -n 2 ./plain </dev/null | grep '^result' | sort) <(grep '^result' out | sort)
    grep '"event":"checkpoint"' events
}

test "$(resilcxx --showme:command)" = "$RESIL_CXX"
resilcc --showme:libs | grep '^resil mpi'
resilcc --showme | grep "^$RESIL_CC .*-D_RESIL.*libresil.*-lmpi"
printf '#include <mpi.h>\n#include <resil.h>\nint main(void) { return resil_role(); }\n' >hand.c
eval "$RESIL_CC $(resilcc --showme:compile) hand.c $(resilcc --showme:link) -o hand"
./hand

RESIL_CC=clang resilcc main.c ring.c -o with-clang
readelf -p .comment with-clang | grep clang
takes_checkpoints ./with-clang

mv main.c main.cpp
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(ring C CXX)
find_package(MPI REQUIRED)
find_package(Resil REQUIRED)
add_executable(app main.cpp ring.c)
target_link_libraries(app PRIVATE MPI::MPI_CXX)
resil_instrument(app)
END
CC=$RESIL_CC CXX=$RESIL_CXX cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" \
    -DMPI_C_COMPILER="$(command -v mpicc)" -DMPI_CXX_COMPILER="$(command -v mpicxx)"
cmake --build build
takes_checkpoints build/app

resilcxx main.cpp -x c ring.c -o with-resilcxx
takes_checkpoints ./with-resilcxx
