// What the device layer and the library for one kind of device, such as libresil-cuda, ask of each
// other. That library stands in for the device's functions, and only a program that uses them
// links it.
#ifndef RESIL_STATE_DEVICES_BACKEND_H
#define RESIL_STATE_DEVICES_BACKEND_H

#include "base/device.h"
#include "base/report.h"
#include "state/modules.h"

#include <stdint.h>

enum device_role {
    DEVICE_HANDLE,   // the program holds `subject`, which differs between processes
    DEVICE_VARIABLE, // the same, and it is the start of `size` bytes on the device
    DEVICE_MAPPING,  // a variable that stands for the host's memory at pointers[0], and is always
                     // made anew
    DEVICE_SETTING,  // about the program's `subject`, if any; numbers[0] says which
};

// What the device's driver holds for the program, besides the blocks of the device heap.
struct device_object {
    const void *subject;
    const void *pointers[2]; // of a variable, the first is its namesake on the host
    // Checkpoint files hold the layout from here on.
    uint64_t size;
    int64_t numbers[4];
    // The same in every process. The layer gives it, unless the object comes from a survey.
    uint32_t key;
    int16_t device;
    uint8_t role;
    uint8_t kind; // the backend's own
};

static inline bool device_object_has_bytes(const struct device_object *object) {
    return object->role == DEVICE_VARIABLE || object->role == DEVICE_MAPPING;
}

// The key of an object that each survey finds anew has this bit.
#define DEVICE_SURVEYED UINT32_C(0x80000000)

struct device_backend {
    struct device_access access;
    // Waits for all the work that the program has started. Must not start a device.
    void (*wait)(void);
    // Adds the objects that are DEVICE_SURVEYED.
    void (*survey)(void);
    void (*audit)(struct problem *problem);
    // The device that holds `address`, or -1. Null where only a survey tells.
    int (*find)(const void *address);

    // Puts zeroed memory at a part of `area`. Returns false if there is none left. These two are
    // for the device heap alone.
    bool (*map)(int device, struct range range, struct range area);
    void (*unmap)(struct range range);

    // Brings an object up to date, ahead of a checkpoint.
    void (*describe)(struct device_object *object);
    // A restore calls `destroy` for each object that the image lacks, and then `renew` for each
    // that it has, with this process's like one or null. That returns the new subject, unless it
    // is a setting. Only mappings have their pointers by then; `apply` follows once the memory is
    // back.
    void (*destroy)(const struct device_object *object);
    const void *(*renew)(const struct device_object *saved, const struct device_object *own);
    void (*apply)(const struct device_object *object);
};

// All are safe in any thread.
struct device_services {
    bool (*is_program)(const void *caller);
    // Between these two, what the device's library allocates and opens is not the program's.
    int (*enter)(void);
    void (*leave)(const int *entered);
    bool (*is_trusted)(const char *name);
    __attribute__((noreturn)) PRINTF_LIKE(1) void (*fail)(const char *format, ...);
    PRINTF_LIKE(2) bool (*set_problem)(struct problem *problem, const char *format, ...);
    const char *(*name_module)(const void *address);
    // Records what a call has answered, or in a replay overwrites it with that.
    void (*pass_answer)(const void *caller, const char *call, void *answer, size_t size);
    // Whether readings of clocks must be the same in every run, as `resil verify` asks.
    bool (*has_fixed_clock)(void);

    // The device heap. A `queue` other than 0 stands for a stream, whose work is done in order.
    void *(*allocate)(int device, size_t size, uint64_t queue);
    // The device of the block that starts there, or -1.
    int (*find_block)(const void *start);
    // With no queue, the device must have finished with it.
    void (*release)(void *start, uint64_t queue);
    // A block of the program's heap, on pages of its own. `free` takes it.
    void *(*allocate_pages)(size_t size);

    // Replaces the object that is about the same thing, if there is one.
    void (*put)(const struct device_object *object);
    // Removes the object, if there is one, and gives it to `taken` unless that is null.
    bool (*take)(int kind, const void *subject, struct device_object *taken);
    // The device has been reset: frees its blocks, and forgets its objects.
    void (*forget_device)(int device);
};

// The backend's library exports one under DEVICE_CONNECT. It is called before any constructor.
typedef const struct device_backend *device_connect(const struct device_services *services);
#define DEVICE_CONNECT resil_connect_device_v1

// What the memory of a device is mapped in, and what its blocks are aligned to.
enum { DEVICE_PAGE_BYTES = 2 << 20, DEVICE_ALIGNMENT = 512 };

#endif
