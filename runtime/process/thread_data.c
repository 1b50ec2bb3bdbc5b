#include "process/thread_data.h"

#include "base/context.h"
#include "process/pointer.h"
#include "process/thread_keys.h"
#include "state/thread_locals.h"

#include <stdlib.h>

int __cxa_thread_atexit_impl(void (*function)(void *), void *object, void *library);
extern void *__dso_handle;

struct destructor {
    void (*function)(void *);
    void *object;
};

// A key's number and its value, or a destructor and its object.
struct saved_pair {
    uint64_t is_key;
    struct location first, second;
};

static FAST_THREAD_LOCAL struct thread_data own;

bool thread_data_may_exist(void) {
    return modules_save_all && (thread_keys_exist() || thread_locals_exist());
}

// The C library cannot forget a destructor, so it is given this one for all.
static void run_destructors(void *unused) {
    (void)unused;
    while (own.destructors.size) {
        own.destructors.size -= sizeof(struct destructor);
        struct destructor last = *BUFFER_AT(&own.destructors, struct destructor,
                                            BUFFER_COUNT(&own.destructors, struct destructor));
        if (module_among_known(last.function))
            last.function(last.object);
    }
    buffer_release(&own.blocks);
    buffer_release(&own.keys);
    buffer_release(&own.destructors);
    own.runs_destructors = false;
}

static void expect_exit(void) {
    if (!own.runs_destructors)
        NEXT(__cxa_thread_atexit_impl)(run_destructors, NULL, (void *)&__dso_handle);
    own.runs_destructors = true;
}

RESIL_EXPORT int __cxa_thread_atexit_impl(void (*function)(void *), void *object, void *library) {
    IN_RUNTIME;
    if (!modules_save_all || !module_is_saved(module_of(library)))
        return NEXT(__cxa_thread_atexit_impl)(function, object, library);
    expect_exit();
    BUFFER_PUSH(&own.destructors, struct destructor, function, object);
    return 0;
}

struct thread_data *thread_data_collect(void) {
    IN_RUNTIME;
    if (!modules_save_all)
        return &own;
    thread_locals_locate(&own.blocks);
    if (!context.main_thread && !own.is_restored)
        thread_keys_get(&own.keys);
    if (own.blocks.size || own.keys.size)
        expect_exit();
    return &own;
}

void thread_data_apply(void) {
    IN_RUNTIME;
    if (!own.is_restored)
        return;
    own.is_restored = false;
    if (own.destructors.size)
        expect_exit();
    if (!context.main_thread)
        thread_keys_set(&own.keys);
}

bool thread_data_is_empty(const struct thread_data *data) {
    BUFFER_EACH(&data->blocks, const struct thread_block, block)
        if (block->module->loaded && thread_locals_have_changed(block))
            return false;
    return !data->keys.size && !data->destructors.size;
}

void thread_data_save(struct buffer *image, const struct thread_data *data,
                      const struct landmarks *landmarks) {
    size_t start = buffer_begin_sized(image);
    BUFFER_EACH(&data->keys, const struct key_value, pair)
        BUFFER_PUSH(image, struct saved_pair, true, {.offset = pair->key},
                    pointer_save(landmarks, pair->value));
    BUFFER_EACH(&data->destructors, const struct destructor, each)
        BUFFER_PUSH(image, struct saved_pair, false, pointer_save(landmarks, each->function),
                    pointer_save(landmarks, each->object));
    buffer_end_sized(image, start);
}

void thread_data_load(struct reader saved, struct thread_data *data,
                      const struct landmarks *landmarks) {
    data->keys.size = data->destructors.size = 0;
    data->is_restored = true;
    while (saved.left) {
        const struct saved_pair *pair = READER_TAKE(&saved, struct saved_pair);
        void *second = pointer_restore(landmarks, pair->second, NULL);
        if (pair->is_key)
            BUFFER_PUSH(&data->keys, struct key_value, (pthread_key_t)pair->first.offset, second);
        else
            BUFFER_PUSH(&data->destructors, struct destructor,
                        pointer_restore(landmarks, pair->first, NULL), second);
    }
}

void thread_data_each_location(struct reader saved, const struct location_visitor *visitor) {
    while (saved.left) {
        const struct saved_pair *pair = READER_TAKE(&saved, struct saved_pair);
        pointer_visit(visitor, &pair->first);
        pointer_visit(visitor, &pair->second);
    }
}
