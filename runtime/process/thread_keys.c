// The program's keys for thread-specific data, and the main thread's values. The program's memory
// holds the keys' numbers, so a restore must get the same ones from the C library.
#include "process/thread_keys.h"

#include "job/callers.h"
#include "process/pointer.h"
#include "process/process.h"

#include <limits.h>
#include <pthread.h>
#include <threads.h>

// Libraries take the lowest free keys, and not at the same moments in every process.
enum { FIRST_KEY_AFTER_SET_UP = PTHREAD_KEYS_MAX / 2 };

typedef void destructor(void *);

struct key {
    bool exists;
    destructor *destroy;
    bool is_audited;
    void *first_value; // at the first audit, for a key of set-up
};

struct saved_key {
    uint64_t number;
    struct location destroy, value;
};

static struct key keys[PTHREAD_KEYS_MAX];
static _Atomic bool has_had_keys;

static int create_from(pthread_key_t lowest, pthread_key_t *key, destructor *destroy) {
    pthread_key_t passed[PTHREAD_KEYS_MAX];
    size_t count = 0;
    int error;
    while (!(error = NEXT(pthread_key_create)(key, destroy)) && *key < lowest)
        passed[count++] = *key;
    while (count)
        NEXT(pthread_key_delete)(passed[--count]);
    if (!error)
        keys[*key] = (struct key){true, destroy, process_is_past_set_up, NULL};
    has_had_keys = true;
    return error;
}

static int create(const void *caller, pthread_key_t *key, destructor *destroy) {
    // A library's constructor runs before the program is known to have a loop.
    if (modules_save_all && !context.runtime_depth && module_is_saved(caller_module(caller)))
        return create_from(FIRST_KEY_AFTER_SET_UP, key, destroy);
    if (!called_by_program(caller) || module_of(caller)->class == MODULE_CXX ||
        module_of(caller)->class == MODULE_ADOPTED || !executable.has_units)
        return NEXT(pthread_key_create)(key, destroy);
    return create_from(process_is_past_set_up ? FIRST_KEY_AFTER_SET_UP : 0, key, destroy);
}

RESIL_EXPORT int pthread_key_create(pthread_key_t *key, destructor *destroy) {
    return create(CALLER, key, destroy);
}

RESIL_EXPORT int tss_create(tss_t *key, tss_dtor_t destroy) {
    return create(CALLER, key, destroy) ? thrd_error : thrd_success;
}

RESIL_EXPORT int pthread_key_delete(pthread_key_t key) {
    if (key < PTHREAD_KEYS_MAX)
        keys[key].exists = false;
    return NEXT(pthread_key_delete)(key);
}

RESIL_EXPORT void tss_delete(tss_t key) {
    pthread_key_delete(key);
}

bool thread_keys_exist(void) {
    return has_had_keys;
}

void thread_keys_get(struct buffer *values) {
    values->size = 0;
    for (pthread_key_t key = FIRST_KEY_AFTER_SET_UP; has_had_keys && key < PTHREAD_KEYS_MAX; key++)
        if (keys[key].exists && pthread_getspecific(key))
            BUFFER_PUSH(values, struct key_value, key, pthread_getspecific(key));
}

void thread_keys_set(const struct buffer *values) {
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++)
        if (keys[key].exists)
            pthread_setspecific(key, NULL);
    BUFFER_EACH(values, const struct key_value, pair)
        pthread_setspecific(pair->key, pair->value);
}

static void audit(struct problem *problem) {
    for (pthread_key_t number = 0; number < PTHREAD_KEYS_MAX; number++) {
        struct key *key = &keys[number];
        void *value = key->exists ? pthread_getspecific(number) : NULL;
        if (!key->is_audited)
            key->first_value = value;
        key->is_audited = true;
        if (value && value != key->first_value && pointer_is_foreign(value))
            problem_set(problem, "pthread_setspecific or tss_set was given a library's memory in "
                                 "the loop; set that value before the loop");
    }
}

static void save(struct buffer *image, const struct landmarks *landmarks) {
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++)
        if (keys[key].exists)
            BUFFER_PUSH(image, struct saved_key, key, pointer_save(landmarks, keys[key].destroy),
                        pointer_save(landmarks, pthread_getspecific(key)));
}

static void restore(struct reader saved, const struct landmarks *landmarks, bool replaying) {
    (void)replaying;
    const struct saved_key *by_number[PTHREAD_KEYS_MAX] = {NULL};
    while (saved.left) {
        const struct saved_key *key = READER_TAKE(&saved, struct saved_key);
        by_number[key->number % PTHREAD_KEYS_MAX] = key;
    }
    for (pthread_key_t key = 0, made; key < PTHREAD_KEYS_MAX; key++) {
        const struct saved_key *from = by_number[key];
        destructor *destroy = from ? pointer_restore(landmarks, from->destroy, NULL) : NULL;
        if (keys[key].exists && (!from || keys[key].destroy != destroy))
            pthread_key_delete(key);
        if (!from)
            continue;
        if (!keys[key].exists && (create_from(key, &made, destroy) || made != key))
            report_fatal("a library has taken the program's key %u for thread-specific data in "
                         "this process; create the key before MPI_Init",
                         key);
        pthread_setspecific(key, pointer_restore(landmarks, from->value,
                                                 keys[key].first_value ? keys[key].first_value
                                                                       : pthread_getspecific(key)));
    }
}

static void each_location(struct reader saved, const struct location_visitor *visitor) {
    while (saved.left) {
        const struct saved_key *key = READER_TAKE(&saved, struct saved_key);
        pointer_visit(visitor, &key->destroy);
        pointer_visit(visitor, &key->value);
    }
}

const struct provider thread_keys_provider = {.tag = "keys",
                                              .audit = audit,
                                              .save = save,
                                              .restore = restore,
                                              .each_location = each_location};
