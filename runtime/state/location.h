// Addresses in a form that means the same in another process.
#ifndef RESIL_STATE_LOCATION_H
#define RESIL_STATE_LOCATION_H

#include "base/buffer.h"
#include "base/map.h"
#include "state/modules.h"
#include "state/types.h"

enum location_kind {
    LOCATION_NOWHERE,
    LOCATION_HEAP,         // `offset` is the address
    LOCATION_MODULE,       // `key` is the module's identity
    LOCATION_ROOT,         // `key` is the index of a variable on the stack
    LOCATION_KEPT,         // `key` is the index of a kept range
    LOCATION_FILE,         // `key` is the serial number of an open file
    LOCATION_ARGUMENT,     // `key` is an index in argv, or argc for argv itself
    LOCATION_MAPPING,      // `key` is the serial number of a mapped file
    LOCATION_THREAD_LOCAL, // `key` is the module's identity, and `offset` includes the thread
    LOCATION_DEVICE,       // `key` is that of a device's handle or variable
};

struct location {
    uint32_t kind;
    uint32_t key;
    int64_t offset;
};

static inline uint64_t location_hash(struct location location) {
    return hash_mix(hash_mix(location.kind, location.key), (uint64_t)location.offset) | 1;
}

// A location's role is this, or for the value of a pointer, the code of what it points to.
enum { LOCATION_IS_PLACE = 0 };
// Every code has this bit. A role that lacks it is of a pointer that may belong to any array.
enum { LOCATION_HAS_OWNER = 1 };

// How far before its start a one-based array is looked for.
enum { ONE_ELEMENT_LIMIT = 16 };

// Sees the locations of an image that lie in a module, and may change them.
struct location_visitor {
    void (*visit)(struct location *location, uint32_t role, void *argument);
    void *argument;
};

static inline void location_visit(const struct location_visitor *visitor,
                                  const struct location *location, uint32_t role) {
    if (location->kind == LOCATION_MODULE)
        visitor->visit((struct location *)location, role, visitor->argument);
}

// A variable of a function on the way to a loop, or a range that a clause names.
struct root {
    const char *name;
    struct range range;
    const struct type *type;
    enum resil_storage storage;
    const struct resil_site *site;
};

// What addresses are measured from, at one loop head of one process.
struct landmarks {
    const struct buffer *roots; // struct root
    const struct buffer *kept;  // struct range
};

// `main_frame` lies above every frame of the program.
void location_start(char *main_frame, int argc, char **argv);
char *location_main_frame(void);
// The launch's own strings, which lie above that frame.
struct range location_environment(void);
// That of main's arguments, and one for argv itself.
uint32_t location_argument_count(void);
// For images of a launch with another such count. 0 ends that.
void location_expect_arguments(uint32_t count);
// While other threads stand at a loop's head, their frames count as part of the stack.
void location_add_thread(struct range frames);
void location_forget_threads(void);
const struct buffer *location_thread_frames(void);
// Whether `address` is in those, or in the main thread's stack below main's caller.
bool location_on_stack(const volatile void *address);
// The same, and in a function that has not returned.
bool location_in_live_frame(const void *address);

// Where threads' blocks and requests lie depends on timing, so a slot there means nothing to
// another process.
bool location_is_repeatable(struct location slot);

// Both give nowhere for an address in no module, null included.
struct location location_in_module(const void *address);
char *location_module_address(struct location location);

// Gives nowhere unless `address` lies in or at the end of something that has a location.
struct location location_of(const struct landmarks *landmarks, const void *address);
// For a stack address outside every variable, as the base of a one-based array is.
struct location location_near_root(const struct landmarks *landmarks, const void *address);
// Ends the job if this process has no such place.
char *location_address(const struct landmarks *landmarks, struct location location);

#endif
