// The thread-local variables of the saved modules, in the threads that are saved.
#ifndef RESIL_STATE_THREAD_LOCALS_H
#define RESIL_STATE_THREAD_LOCALS_H

#include "state/location.h"

// One module's variables in one thread.
struct thread_block {
    struct range range;
    const struct module *module;
    uint32_t thread; // a number that means the same thread in every process
};

// Sets `blocks` to the calling thread's.
void thread_locals_locate(struct buffer *blocks);
bool thread_locals_exist(void);

// The list of the threads that a scan or a restore is about.
void thread_locals_forget(void);
void thread_locals_add(const struct buffer *blocks, uint32_t thread);
const struct buffer *thread_locals_all(void);

bool thread_locals_have_changed(const struct thread_block *block);
// Gives all in the list their initial values.
void thread_locals_reset(void);
// Equal for two builds whose variables lie alike and start alike.
uint64_t thread_locals_layout(const struct module *module);

struct location thread_locals_location_of(const void *address);
// Null if the thread is not in the list.
char *thread_locals_address(struct location location);

#endif
