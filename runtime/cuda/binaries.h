// The device code that nvcc's constructors register, with its __device__ and __constant__
// variables. nvcc's code keeps handles in the program's own variables, where they are saved. So it
// gets the addresses of what they stand for, which mean the same in every process.
#ifndef RESIL_CUDA_BINARIES_H
#define RESIL_CUDA_BINARIES_H

#include "cuda/real.h"

// Adds an object for each variable on each device that the process has started.
void binaries_list_variables(void);
// Its address on the current device.
const void *binaries_find_variable(const struct device_object *saved);
// Gives it its initial value. The other variables of its file get theirs too, and may move.
void binaries_reset_variable(const struct device_object *own);

void binaries_audit(struct problem *problem);

#endif
