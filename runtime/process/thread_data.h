// What one thread holds for the program: its thread-local variables, their destructors, and its
// values of the program's keys. Only the thread itself can find them, or take them on.
#ifndef RESIL_PROCESS_THREAD_DATA_H
#define RESIL_PROCESS_THREAD_DATA_H

#include "state/location.h"

struct thread_data {
    struct buffer blocks; // struct thread_block
    struct buffer keys;   // struct key_value; thread_keys.c has the main thread's
    struct buffer destructors;
    bool is_restored; // and not yet applied
    bool runs_destructors;
};

// Whether any thread can have some.
bool thread_data_may_exist(void);

// These two are for the calling thread. The first brings its record up to date.
struct thread_data *thread_data_collect(void);
void thread_data_apply(void);

// The keys and the destructors. The variables are among an image's pieces.
bool thread_data_is_empty(const struct thread_data *data);
void thread_data_save(struct buffer *image, const struct thread_data *data,
                      const struct landmarks *landmarks);
void thread_data_load(struct reader saved, struct thread_data *data,
                      const struct landmarks *landmarks);
void thread_data_each_location(struct reader saved, const struct location_visitor *visitor);

#endif
