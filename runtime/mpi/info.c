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

MPI_Info real_info(MPI_Info handle) {
    static MPI_Info real;
    if (!handle_is_own(handle))
        return handle;
    if (real)
        PMPI_Info_free(&real);
    PMPI_Info_create(&real);
    for (const struct entry *entry = head_of(handle)->next; entry; entry = entry->next)
        PMPI_Info_set(real, entry->key, entry->value);
    return real;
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

#define QUESTION(name, parameters, ...)                                                            \
    int MPI_Info_##name(MPI_Info info, UNWRAP parameters) {                                        \
        IN_RUNTIME;                                                                                \
        return call_check_local(PMPI_Info_##name(real_info(info), __VA_ARGS__), __func__);         \
    }

QUESTION(get, (const char *key, int room, char *value, int *found), key, room, value, found)
QUESTION(get_valuelen, (const char *key, int *length, int *found), key, length, found)
QUESTION(get_nkeys, (int *count), count)
QUESTION(get_nthkey, (int index, char *key), index, key)
#if HAS_MPI_4_CALLS
QUESTION(get_string, (const char *key, int *room, char *value, int *found), key, room, value, found)
#endif

// The original may be MPI_INFO_ENV.
int MPI_Info_dup(MPI_Info info, MPI_Info *copy) {
    IN_RUNTIME;
    MPI_Info real = real_info(info);
    int count, found, error = PMPI_Info_get_nkeys(real, &count);
    if (error)
        return call_raise(error, NULL, __func__);
    MPI_Info_create(copy);
    for (int i = 0; i < count; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        PMPI_Info_get_nthkey(real, i, key);
        PMPI_Info_get(real, key, MPI_MAX_INFO_VAL, value, &found);
        MPI_Info_set(*copy, key, value);
    }
    return MPI_SUCCESS;
}
