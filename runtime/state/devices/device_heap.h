// The program's blocks on devices. Like those of the heap they have the same addresses in every
// process, so a pointer to one needs no relocation, on the host or on the device.
#ifndef RESIL_STATE_DEVICES_DEVICE_HEAP_H
#define RESIL_STATE_DEVICES_DEVICE_HEAP_H

#include "base/buffer.h"
#include "state/modules.h"

// These are as in struct device_services.
void *device_heap_allocate(int device, size_t size, uint64_t queue);
int device_heap_find_block(const void *start);
void device_heap_release(void *start, uint64_t queue);
void device_heap_forget_device(int device);

// The device that has memory at `address`, or -1.
int device_heap_find(const void *address);

// The rest is for the main thread, while no other allocates and the devices are idle.

// Frees the blocks that were released in a queue.
void device_heap_settle(void);
// struct range, by address.
const struct buffer *device_heap_blocks(void);
// Blocks that lie side by side make one range.
void device_heap_each_range(void (*visit)(int device, struct range range, void *argument),
                            void *argument);
void device_heap_save(struct buffer *image);
// Gives this process the saved blocks, with any contents.
void device_heap_restore(struct reader *saved);

#endif
