#include "mpi/attributes.h"

#include "mpi/call.h"
#include "mpi/windows.h"
#include "state/globals.h"
#include "state/heap.h"

#include <stdio.h>

// The callbacks of communicators, datatypes and windows differ only in the type of the handle.
typedef int copy_function(any_handle object, int key, void *context, void *value, void *copy,
                          int *kept);
typedef int delete_function(any_handle object, int key, void *value, void *context);

struct keyval {
    struct keyval *next;
    copy_function *copy;
    delete_function *delete;
    void *context;
    int key;
    int holds; // by the program, and by each attribute
};

struct attribute {
    struct attribute *next; // newest first, the order in which they are deleted
    void *value;
    struct keyval *keyval; // null for Resil's own, whose values are blocks
    any_handle object;
    int key;
};

// Open MPI's own keys lie between the first two, and MPICH's beyond the third.
enum { DUPLICATES_KEY = -3, NAME_KEY = -2, FIRST_KEY = 1 << 20, KEY_LIMIT = 1 << 29 };

static bool belongs_to_mpi(int key) {
    return key < FIRST_KEY || key >= KEY_LIMIT;
}

static struct {
    struct keyval *keyvals;
    struct attribute *attributes;
    int keys_made;
} saved;

void attributes_start(void) {
    GLOBALS_ADD_OWN("the attributes", saved);
}

static int create_keyval(copy_function *copy, delete_function *delete, int *key, void *context) {
    struct keyval *keyval = HEAP_NEW(struct keyval, key, 0);
    *key = FIRST_KEY + saved.keys_made++;
    *keyval = (struct keyval){saved.keyvals, copy, delete, context, *key, 1};
    saved.keyvals = keyval;
    return MPI_SUCCESS;
}

static struct keyval **keyval_place(int key) {
    struct keyval **place = &saved.keyvals;
    while (*place && (*place)->key != key)
        place = &(*place)->next;
    return place;
}

static void release_keyval(int key) {
    struct keyval **place = keyval_place(key), *keyval = *place;
    if (--keyval->holds)
        return;
    *place = keyval->next;
    heap_free(keyval);
}

static int free_keyval(int *key, const char *call) {
    if (!*keyval_place(*key))
        return call_raise(MPI_ERR_KEYVAL, NULL, call);
    // A key that lives on in its attributes may be freed again.
    int attached = 0;
    for (const struct attribute *each = saved.attributes; each; each = each->next)
        attached += each->key == *key;
    if ((*keyval_place(*key))->holds > attached)
        release_keyval(*key);
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

static struct attribute **place_of(any_handle object, int key) {
    struct attribute **place = &saved.attributes;
    while (*place && ((*place)->object != object || (*place)->key != key))
        place = &(*place)->next;
    return place;
}

static void attach(any_handle object, struct keyval *keyval, int key, void *value) {
    struct attribute *attribute = HEAP_NEW(struct attribute, FIRST_NUMBER(object, key), 0);
    *attribute = (struct attribute){saved.attributes, value, keyval, object, key};
    saved.attributes = attribute;
    if (keyval)
        keyval->holds++;
}

// An attribute stays if its callback fails.
static int detach(any_handle object, int key) {
    struct attribute *attribute = *place_of(object, key);
    const struct keyval *keyval = attribute ? attribute->keyval : NULL;
    int error = MPI_SUCCESS;
    if (keyval && keyval->delete) {
        IN_PROGRAM;
        error = keyval->delete(object, key, attribute->value, keyval->context);
    }
    // The callback may have changed the list.
    struct attribute **place = place_of(object, key);
    attribute = *place;
    if (!attribute || error)
        return error;
    *place = attribute->next;
    if (keyval)
        release_keyval(key);
    else
        heap_free(attribute->value);
    heap_free(attribute);
    return error;
}

int attributes_clear(any_handle object) {
    int error = MPI_SUCCESS;
    for (const struct attribute *attribute = saved.attributes; attribute && !error;) {
        if (attribute->object != object) {
            attribute = attribute->next;
            continue;
        }
        error = detach(object, attribute->key);
        attribute = saved.attributes;
    }
    return error;
}

int attributes_copy(any_handle from, any_handle to) {
    int error = MPI_SUCCESS;
    for (const struct attribute *each = saved.attributes; each && !error; each = each->next) {
        struct keyval *keyval = each->keyval;
        if (each->object != from || !keyval || !keyval->copy)
            continue;
        IN_PROGRAM;
        void *copy = NULL;
        int kept = false;
        error = keyval->copy(from, each->key, keyval->context, each->value, (void *)&copy, &kept);
        if (!error && kept)
            attach(to, keyval, each->key, copy);
    }
    return error;
}

uint64_t attributes_count_duplicate(any_handle object) {
    if (!*place_of(object, DUPLICATES_KEY))
        attach(object, NULL, DUPLICATES_KEY,
               heap_allocate_for_runtime(HEAP_RUNTIME_ZONE, sizeof(uint64_t), 0));
    return ++*(uint64_t *)(*place_of(object, DUPLICATES_KEY))->value;
}

static int set_attribute(any_handle object, int key, void *value) {
    struct keyval *keyval = *keyval_place(key);
    if (!keyval)
        return MPI_ERR_KEYVAL;
    // The old attribute may be all that holds the key.
    keyval->holds++;
    int error = detach(object, key);
    if (!error)
        attach(object, keyval, key, value);
    release_keyval(key);
    return error;
}

static int delete_attribute(any_handle object, int key) {
    return *keyval_place(key) ? detach(object, key) : MPI_ERR_KEYVAL;
}

static int get_attribute(any_handle object, int key, void *value, int *found) {
    IN_RUNTIME;
    if (belongs_to_mpi(key))
        return PMPI_Comm_get_attr(MPI_COMM_WORLD, key, value, found);
    const struct attribute *attribute = *place_of(object, key);
    *found = attribute != NULL;
    if (attribute)
        *(void **)value = attribute->value;
    return MPI_SUCCESS;
}

static int get_of_window(MPI_Win handle, int key, void *value, int *found) {
    *found = true;
    return window_get_predefined(handle_object(handle), key, (void **)value)
               ? MPI_SUCCESS
               : get_attribute(handle, key, value, found);
}

// Each raises an error on one kind of object, and returns it.

static int check_on_comm(MPI_Comm handle, int error, const char *call) {
    return error ? call_raise(error, comm_of(handle, call), call) : error;
}

static int check_on_type(MPI_Datatype handle, int error, const char *call) {
    (void)handle;
    return call_check_local(error, call);
}

static int check_on_window(MPI_Win handle, int error, const char *call) {
    return error ? window_raise(handle_object(handle), error, call) : error;
}

#define TYPE_OR_RAISE(handle, call)                                                                \
    OR_RAISE((handle) != MPI_DATATYPE_NULL, MPI_ERR_TYPE, NULL, call)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define KEYVAL_CALLS(create, free, Copy, Delete)                                                   \
    int create(Copy *copy, Delete *delete, int *key, void *context) {                              \
        return create_keyval((copy_function *)copy, (delete_function *)delete, key, context);      \
    }                                                                                              \
    int free(int *key) {                                                                           \
        return free_keyval(key, __func__);                                                         \
    }

#define ATTRIBUTE_CALLS(Handle, require, check, look_up, set, get, delete)                         \
    int set(Handle object, int key, void *value) {                                                 \
        require(object, __func__);                                                                 \
        return check(object, set_attribute(object, key, value), __func__);                         \
    }                                                                                              \
    int get(Handle object, int key, void *value, int *found) {                                     \
        require(object, __func__);                                                                 \
        return check(object, look_up(object, key, value, found), __func__);                        \
    }                                                                                              \
    int delete (Handle object, int key) {                                                          \
        require(object, __func__);                                                                 \
        return check(object, delete_attribute(object, key), __func__);                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

KEYVAL_CALLS(MPI_Comm_create_keyval, MPI_Comm_free_keyval, MPI_Comm_copy_attr_function,
             MPI_Comm_delete_attr_function)
KEYVAL_CALLS(MPI_Keyval_create, MPI_Keyval_free, MPI_Copy_function, MPI_Delete_function)
KEYVAL_CALLS(MPI_Type_create_keyval, MPI_Type_free_keyval, MPI_Type_copy_attr_function,
             MPI_Type_delete_attr_function)
ATTRIBUTE_CALLS(MPI_Comm, COMM_OR_RAISE, check_on_comm, get_attribute, MPI_Comm_set_attr,
                MPI_Comm_get_attr, MPI_Comm_delete_attr)
ATTRIBUTE_CALLS(MPI_Comm, COMM_OR_RAISE, check_on_comm, get_attribute, MPI_Attr_put, MPI_Attr_get,
                MPI_Attr_delete)
ATTRIBUTE_CALLS(MPI_Datatype, TYPE_OR_RAISE, check_on_type, get_attribute, MPI_Type_set_attr,
                MPI_Type_get_attr, MPI_Type_delete_attr)
KEYVAL_CALLS(MPI_Win_create_keyval, MPI_Win_free_keyval, MPI_Win_copy_attr_function,
             MPI_Win_delete_attr_function)
ATTRIBUTE_CALLS(MPI_Win, WINDOW_OR_RAISE, check_on_window, get_of_window, MPI_Win_set_attr,
                MPI_Win_get_attr, MPI_Win_delete_attr)

static int set_name(any_handle object, const char *name) {
    detach(object, NAME_KEY);
    attach(object, NULL, NAME_KEY, heap_copy_text(name));
    return MPI_SUCCESS;
}

static int get_name(any_handle object, const char *fallback, char *name, int *length) {
    const struct attribute *attribute = *place_of(object, NAME_KEY);
    *length = snprintf(name, MPI_MAX_OBJECT_NAME, "%.*s", MPI_MAX_OBJECT_NAME - 1,
                       attribute ? (const char *)attribute->value : fallback);
    return MPI_SUCCESS;
}

int MPI_Comm_set_name(MPI_Comm comm, const char *name) {
    return set_name(comm, name);
}

int MPI_Type_set_name(MPI_Datatype type, const char *name) {
    return set_name(type, name);
}

int MPI_Comm_get_name(MPI_Comm comm, char *name, int *length) {
    char predefined[MPI_MAX_OBJECT_NAME] = "";
    if (!handle_is_own(comm))
        PMPI_Comm_get_name(comm, predefined, length);
    return get_name(comm, predefined, name, length);
}

int MPI_Type_get_name(MPI_Datatype type, char *name, int *length) {
    char predefined[MPI_MAX_OBJECT_NAME] = "";
    if (!handle_is_own(type))
        PMPI_Type_get_name(type, predefined, length);
    return get_name(type, predefined, name, length);
}

int MPI_Win_set_name(MPI_Win window, const char *name) {
    WINDOW_OR_RAISE(window, __func__);
    return set_name(window, name);
}

int MPI_Win_get_name(MPI_Win window, char *name, int *length) {
    WINDOW_OR_RAISE(window, __func__);
    return get_name(window, "", name, length);
}
