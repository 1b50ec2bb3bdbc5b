#include "mpi/info.h"

#include "mpi/call.h"
#include "state/globals.h"
#include "state/heap.h"

#include <string.h>

// A handle points to an entry without a key, which heads the list.
struct entry {
    struct entry *next;
    char *key;
    char *value;
};

static struct entry *new_entry(void) {
    return heap_allocate_for_runtime(HEAP_RUNTIME_ZONE, sizeof(struct entry), sizeof(struct entry));
}

static struct entry *head_of(MPI_Info handle) {
    return handle_is_own(handle) ? handle_object(handle) : NULL;
}

#define HEAD_OR_RAISE(handle) OR_RAISE(head_of(handle), MPI_ERR_INFO, NULL, __func__)

// Where the key's entry is linked, or else the end of the list.
static struct entry **place_of(struct entry *head, const char *key) {
    struct entry **place = &head->next;
    while (*place && strcmp((*place)->key, key) != 0)
        place = &(*place)->next;
    return place;
}

static void remove_entry(struct entry **place) {
    struct entry *entry = *place;
    *place = entry->next;
    heap_free(entry->key);
    heap_free(entry->value);
    heap_free(entry);
}

struct real_info info_realize(MPI_Info handle) {
    struct real_info real = {handle, handle_is_own(handle)};
    if (!real.is_copy)
        return real;
    PMPI_Info_create(&real.handle);
    for (const struct entry *entry = head_of(handle)->next; entry; entry = entry->next)
        PMPI_Info_set(real.handle, entry->key, entry->value);
    return real;
}

void info_release_real(struct real_info *real) {
    if (real->is_copy)
        PMPI_Info_free(&real->handle);
}

int MPI_Info_create(MPI_Info *info) {
    *info = handle_for(new_entry());
    return MPI_SUCCESS;
}

int MPI_Info_set(MPI_Info info, const char *key, const char *value) {
    struct entry **place = place_of(HEAD_OR_RAISE(info), key);
    if (!*key || strlen(key) > MPI_MAX_INFO_KEY)
        return call_raise(MPI_ERR_INFO_KEY, NULL, __func__);
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return call_raise(MPI_ERR_INFO_VALUE, NULL, __func__);
    if (*place) {
        heap_free((*place)->value);
    } else {
        *place = new_entry();
        (*place)->key = heap_copy_text(key);
    }
    (*place)->value = heap_copy_text(value);
    return MPI_SUCCESS;
}

int MPI_Info_delete(MPI_Info info, const char *key) {
    struct entry **place = place_of(HEAD_OR_RAISE(info), key);
    if (!*place)
        return call_raise(MPI_ERR_INFO_NOKEY, NULL, __func__);
    remove_entry(place);
    return MPI_SUCCESS;
}

int MPI_Info_free(MPI_Info *info) {
    struct entry *head = HEAD_OR_RAISE(*info);
    while (head->next)
        remove_entry(&head->next);
    heap_free(head);
    *info = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

static int copy_real(const char *call, MPI_Info real, MPI_Info *copy) {
    int count, found, error = PMPI_Info_get_nkeys(real, &count);
    if (error)
        return call_raise(error, NULL, call);
    MPI_Info_create(copy);
    for (int i = 0; i < count; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        PMPI_Info_get_nthkey(real, i, key);
        PMPI_Info_get(real, key, MPI_MAX_INFO_VAL, value, &found);
        MPI_Info_set(*copy, key, value);
    }
    return MPI_SUCCESS;
}

// The original may be MPI_INFO_ENV.
int MPI_Info_dup(MPI_Info info, MPI_Info *copy) {
    IN_RUNTIME;
    REAL_INFO(real, info);
    return copy_real(__func__, real.handle, copy);
}

#if HAS_MPI_4_CALLS
int MPI_Info_create_env(int argc, char *argv[], MPI_Info *made) {
    IN_RUNTIME;
    MPI_Info real;
    int error = PMPI_Info_create_env(argc, argv, &real);
    if (error)
        return call_raise(error, NULL, __func__);
    error = copy_real(__func__, real, made);
    PMPI_Info_free(&real);
    return error;
}
#endif

// It lies among the traffic, since the set-up of format 1 has kept none, and its replay must get
// the same handles.
struct hint {
    struct hint *next; // in the order in which they were given
    any_handle object;
    size_t key_size;
    char texts[]; // the key, then the value
};

static struct hint *first_hint;

void hints_start(void) {
    globals_add((struct global){"the hints", {(char *)&first_hint, sizeof(void *)}, type_bytes});
}

// With null, all keys. Returns the end of the list.
static struct hint **remove_hints(any_handle object, const char *key) {
    struct hint **place = &first_hint;
    for (struct hint *hint; (hint = *place);) {
        if (hint->object != object || (key && strcmp(hint->texts, key) != 0)) {
            place = &hint->next;
            continue;
        }
        *place = hint->next;
        heap_free(hint);
    }
    return place;
}

void hints_add(any_handle object, MPI_Info info) {
    for (const struct entry *entry = head_of(info) ? head_of(info)->next : NULL; entry;
         entry = entry->next) {
        size_t key_size = strlen(entry->key) + 1, value_size = strlen(entry->value) + 1;
        struct hint *hint =
            heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, sizeof *hint + key_size + value_size,
                                      offsetof(struct hint, FIRST_NUMBER(object, key_size)));
        *hint = (struct hint){NULL, object, key_size};
        memcpy(mempcpy(hint->texts, entry->key, key_size), entry->value, value_size);
        *remove_hints(object, entry->key) = hint;
    }
}

int hints_get(any_handle object, MPI_Info *info) {
    MPI_Info_create(info);
    for (const struct hint *hint = first_hint; hint; hint = hint->next)
        if (hint->object == object)
            MPI_Info_set(*info, hint->texts, hint->texts + hint->key_size);
    return MPI_SUCCESS;
}

bool hints_have(any_handle object, const char *key, const char *value) {
    for (const struct hint *hint = first_hint; hint; hint = hint->next)
        if (hint->object == object && strcmp(hint->texts, key) == 0)
            return strcmp(hint->texts + hint->key_size, value) == 0;
    return false;
}

void hints_clear(any_handle object) {
    remove_hints(object, NULL);
}
