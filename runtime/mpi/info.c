#include "mpi/info.h"

#include "mpi/call.h"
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

static struct entry *head_of(MPI_Info handle, const char *call) {
    if (!handle_is_own(handle))
        call_check(MPI_ERR_INFO, NULL, call);
    return handle_object(handle);
}

// Where the key's entry is linked, or else the end of the list.
static struct entry **place_of(MPI_Info handle, const char *key, const char *call) {
    struct entry **place = &head_of(handle, call)->next;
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

MPI_Info real_info(MPI_Info handle) {
    static MPI_Info real;
    if (!handle_is_own(handle))
        return handle;
    if (real)
        PMPI_Info_free(&real);
    PMPI_Info_create(&real);
    for (const struct entry *entry = head_of(handle, __func__)->next; entry; entry = entry->next)
        PMPI_Info_set(real, entry->key, entry->value);
    return real;
}

int MPI_Info_create(MPI_Info *info) {
    *info = handle_for(new_entry());
    return MPI_SUCCESS;
}

int MPI_Info_set(MPI_Info info, const char *key, const char *value) {
    struct entry **place = place_of(info, key, __func__);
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
    struct entry **place = place_of(info, key, __func__);
    if (!*place)
        return call_check(MPI_ERR_INFO_NOKEY, comm_of(MPI_COMM_WORLD, __func__), __func__);
    remove_entry(place);
    return MPI_SUCCESS;
}

int MPI_Info_free(MPI_Info *info) {
    struct entry *head = head_of(*info, __func__);
    while (head->next)
        remove_entry(&head->next);
    heap_free(head);
    *info = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

#define QUESTION(name, parameters, ...)                                                            \
    int MPI_Info_##name(MPI_Info info, UNWRAP parameters) {                                        \
        IN_RUNTIME;                                                                                \
        return call_check(PMPI_Info_##name(real_info(info), __VA_ARGS__), NULL, __func__);         \
    }

QUESTION(get, (const char *key, int room, char *value, int *found), key, room, value, found)
QUESTION(get_valuelen, (const char *key, int *length, int *found), key, length, found)
QUESTION(get_nkeys, (int *count), count)
QUESTION(get_nthkey, (int index, char *key), index, key)
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
QUESTION(get_string, (const char *key, int *room, char *value, int *found), key, room, value, found)
#endif

// The original may be MPI_INFO_ENV.
int MPI_Info_dup(MPI_Info info, MPI_Info *copy) {
    IN_RUNTIME;
    MPI_Info real = real_info(info);
    int count, found;
    call_check(PMPI_Info_get_nkeys(real, &count), NULL, __func__);
    MPI_Info_create(copy);
    for (int i = 0; i < count; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        PMPI_Info_get_nthkey(real, i, key);
        PMPI_Info_get(real, key, MPI_MAX_INFO_VAL, value, &found);
        MPI_Info_set(*copy, key, value);
    }
    return MPI_SUCCESS;
}
