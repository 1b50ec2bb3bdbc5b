#!/usr/bin/env bash
# CMake's CUDA language with separate compilation, and a .cu file given to the wrapper itself.
# RUN: rm -rf %t && mkdir %t && cd %t && with-cuda bash %s
set -euxo pipefail
cat >main.cpp <<'END'
#include <cstdio>
int count_blocks(int blocks);
int main() {
    int total = 0;
#pragma resil loop
    for (int step = 0; step < 8; step++)
        total = count_blocks(step);
    printf("result %d\n", total);
}
END
cat >count.cu <<'END'
int count_blocks(int blocks) {
    static int *total;
    int value = 0;
    if (total ? cudaMemcpy(&value, total, sizeof value, cudaMemcpyDefault) : cudaMalloc(&total, sizeof value))
        return -1;
    value += blocks;
    return cudaMemcpy(total, &value, sizeof value, cudaMemcpyDefault) ? -1 : value;
}
END
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(Count CXX CUDA)
add_executable(count main.cpp count.cu)
set_target_properties(count PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
END
CXX=resilcxx CUDAHOSTCXX=resilcxx cmake -S . -B "by cmake" -DCMAKE_CUDA_ARCHITECTURES=75
cmake --build "by cmake"
resilcxx -Wall -DUNUSED main.cpp count.cu -o direct

for program in "by cmake/count" direct; do
    rm -rf kept events
    resil run -n 1 --dir kept --every 2 --retries 1 --kill 0@5 --events events "./$program" >out
    grep -x 'result 28' out
    grep -q '"event":"kill"' events
    grep -q '"event":"resume".*"iteration":[1-9]' events
done

RESIL_NVCC=missing resilcxx -c count.cu 2>errors && false
grep "cannot find 'missing' to compile CUDA with" errors
