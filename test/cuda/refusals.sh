#!/usr/bin/env bash
# What cannot be saved is refused by name, before the first checkpoint.
# RUN: rm -rf %t && mkdir %t && cd %t && with-cuda bash %s
set -euxo pipefail
echo 'int cudaSolveOwnProblem(int x) { return x; }' | gcc -x c -shared -fPIC - -o libown.so
cuda-build --only resil refused "$(dirname "$0")/Inputs/refused.cu" -L. -lown -Xlinker -rpath="$PWD"

# refuses MESSAGE TRUSTED [ARGUMENT]
refuses() {
    resil run -n 1 --dir "dir$((++runs))" --retries 0 --trust "$2" ./refused "${@:3}" >out 2>errors && false
    grep -F "$1" errors
    test ! -s out
}
runs=0 all=shared_count,device-malloc,device-functions
refuses "\`shared_count\` in refused is managed memory" nothing
refuses 'device code in refused calls malloc or new' shared_count
refuses 'device code in refused has virtual functions' shared_count,device-malloc
refuses 'calls cudaMallocManaged, which makes or uses managed memory' $all managed
refuses "calls cudaStreamBeginCapture, which belongs to CUDA's graphs" $all graph
refuses "calls dlopen, which loads CUDA's driver" $all driver
refuses 'MPI_Win_create was given memory on a device' $all window
resil run -n 1 --dir allowed --trust $all ./refused | grep '^result'
