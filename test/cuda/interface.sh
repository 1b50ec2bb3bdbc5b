#!/usr/bin/env bash
# Holds what Resil assumes of CUDA against CUDA's own headers and library.
# RUN: rm -rf %t && mkdir %t && cd %t && with-cuda bash %s
set -euxo pipefail
runtime=$SOURCE_DIR/runtime
sed -nE 's/^(int |const char \*)(cu(da|[A-Z])\w+)\(.*/ALIKE(\2)/p' "$runtime/cuda/abi.h" >functions.inc
(($(wc -l <functions.inc) > 40))
g++ -fsyntax-only -I . -isystem "$CUDA_HEADERS" -I "$runtime" "$(dirname "$0")/Inputs/interface.cpp"

functions_of() {
    nm --dynamic --defined-only "$1" | awk '$2 == "T" { sub("@.*", "", $3); print $3 }' | sort
}
gcc -D_GNU_SOURCE -I "$runtime" "$(dirname "$0")/Inputs/classify.c" "$runtime/libc/device_functions.c" -o classify
libraries=("$CUDA_HEADERS"/../lib/libcudart.so*)
functions_of "${libraries[0]}" | ./classify >classes
functions_of "$BUILD_DIR/lib/libresil-cuda.so" | grep -v ^resil_ >own

# Each function has a row of its own kind, and the interposed ones are just those that Resil has.
(($(wc -l <classes) > 300))
not grep ' unknown$' classes
awk '$2 == "interposed" { print $1 }' classes | comm -23 - own | diff /dev/null -
./classify <own | not grep -v ' interposed$'
echo cudaSomethingNew | ./classify | grep ' unknown$'

# The kernel that sums blocks is there, reads whole words, and compiles for a GPU.
grep -q 'ld.u64' "$BUILD_DIR/runtime/cuda/sum_blocks.ptx"
ptxas -arch=sm_90 "$BUILD_DIR/runtime/cuda/sum_blocks.ptx" -o sum_blocks.cubin

# Device code is read in each form that nvcc gives it.
gcc -D_GNU_SOURCE -I "$runtime" "$(dirname "$0")/Inputs/examine.c" "$runtime/cuda/fatbin.c" -lzstd -o examine
cat >hazards.cu <<'END'
struct shape { __device__ virtual int corners() { return 4; } };
__global__ void make(shape **place) { *place = MADE; }
END
for made in 'nullptr 0' 'new(shape) 3'; do
    nvcc -ptx -arch=compute_80 -DMADE="${made% *}" hazards.cu
    for form in '-arch=sm_80' '-arch=sm_80 -Xfatbin -compress-all' '-arch=compute_80' \
        '-arch=compute_80 --no-compress' '-arch=compute_80 --compress-mode=speed'; do
        # shellcheck disable=SC2086
        nvcc -fatbin $form hazards.ptx
        test "$(./examine <hazards.fatbin)" = "${made#* }"
    done
done

cat >pointer.cu <<'END'
__device__ int twice(int value) { return 2 * value; }
__device__ int (*chosen)(int) = CHOSEN;
__global__ void use(int *value) { *value = twice(chosen(*value)); }
END
for chosen in 'nullptr 0' 'twice 2'; do
    nvcc -rdc=true -cubin -arch=sm_80 -DCHOSEN="${chosen% *}" pointer.cu
    nvcc -dlink -fatbin -arch=sm_80 pointer.cubin -o pointer.fatbin
    test "$(./examine <pointer.fatbin)" = "${chosen#* }"
done
