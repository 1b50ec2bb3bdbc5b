// The values of the program's keys for thread-specific data, in threads other than the main one.
#ifndef RESIL_PROCESS_THREAD_KEYS_H
#define RESIL_PROCESS_THREAD_KEYS_H

#include "base/buffer.h"

#include <pthread.h>

struct key_value {
    pthread_key_t key;
    void *value;
};

bool thread_keys_exist(void);
// Both are for the calling thread, and a key that is not listed has null.
void thread_keys_get(struct buffer *values);
void thread_keys_set(const struct buffer *values);

#endif
