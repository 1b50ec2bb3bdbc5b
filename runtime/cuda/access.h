// Maps the memory of GPUs, and moves and sums its bytes on streams of Resil's own.
#ifndef RESIL_CUDA_ACCESS_H
#define RESIL_CUDA_ACCESS_H

#include "cuda/real.h"

// These are as in struct device_access and struct device_backend.
void access_start_copy(int device, void *to, const void *from, size_t size, enum direction way);
void access_finish_copies(int device);
bool access_sum_blocks(int device, struct sum *entries, size_t count);
bool access_pin(void *start, size_t size);
void access_unpin(void *start);
int access_find(const void *address);
bool access_map(int device, struct range range, struct range area);
void access_unmap(struct range range);

// After a reset of the device.
void access_forget(int device);

#endif
