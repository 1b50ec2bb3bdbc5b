#include "offload/mappings.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The numbers of a mapping. One of `declare target` has no end.
enum { REFERENCES = 1, HOLDS };
enum { ENDLESS = -1, DEVICE_LIMIT = 64 };
// The pointer and the numbers of an attachment, whose subject is the host's pointer.
enum { ATTACHED_START, ATTACHED_OFFSET, IS_UNCHANGED };

// A `declare target` variable as the device first had it.
struct initial {
    int device;
    struct range on_host;
    void *bytes; // null for zeros
};

struct attachment {
    int device;
    void **slot;
    char *value, *start;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t started;
static struct initial *initials;
static struct attachment *attachments;
static size_t initial_count, attachment_count;

void mappings_copy(int device, void *to, const void *from, size_t size, enum direction way) {
    int host = REAL(omp_get_initial_device)();
    if (REAL(omp_target_memcpy)(to, from, size, 0, 0, way == TO_DEVICE ? device : host,
                                way == TO_DEVICE ? host : device))
        services->fail("cannot copy %zu bytes between the host and device %d; LIBOMPTARGET_INFO=-1 "
                       "may show why",
                       size, device);
}

// The only way to the table is a function that prints it.
static char *read_table(void) {
    char *text = NULL;
    size_t size;
    FILE *programs = stdout, *own = open_memstream(&text, &size);
    if (!own)
        abort();
    stdout = own;
    REAL(ompx_dump_mapping_tables)();
    stdout = programs;
    fclose(own);
    return text;
}

static int64_t count_in(const char *word) {
    return strcmp(word, "INF") == 0 ? ENDLESS : strtoll(word, NULL, 10);
}

// NOLINTBEGIN(cert-err34-c): libomptarget has printed these numbers
static void each_mapping(void (*visit)(const struct device_object *mapping, int device),
                         int device) {
    char *text = read_table(), *rest = text;
    uint32_t number = 0;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (!*line || strstr(line, "Host-Device pointer mappings") ||
            strstr(line, "info: Host Ptr"))
            continue;
        struct device_object mapping = {.role = DEVICE_MAPPING, .key = DEVICE_SURVEYED | number++};
        char references[24], holds[24];
        if (sscanf(line, "%*s device %" SCNd16 " info: %p %p %" SCNu64 " %23s %23s",
                   &mapping.device, (void **)&mapping.pointers[0], (void **)&mapping.subject,
                   &mapping.size, references, holds) != 6)
            services->fail(
                "cannot read this line of libomptarget's table: %s; offload with Clang 19", line);
        mapping.numbers[REFERENCES] = count_in(references);
        mapping.numbers[HOLDS] = count_in(holds);
        mapping.kind = mapping.numbers[REFERENCES] == ENDLESS ? GLOBAL : MAPPING;
        // With unified memory the two are one.
        if (mapping.size && mapping.subject != mapping.pointers[0])
            visit(&mapping, device);
    }
    free(text);
}
// NOLINTEND(cert-err34-c)

static void note_initial(const struct device_object *mapping, int device) {
    if (mapping->kind != GLOBAL || mapping->device != device)
        return;
    char *bytes = malloc(mapping->size);
    if (!bytes)
        abort();
    mappings_copy(device, bytes, mapping->subject, mapping->size, FROM_DEVICE);
    if (!*bytes && memcmp(bytes, bytes + 1, mapping->size - 1) == 0) {
        free(bytes);
        bytes = NULL;
    }
    *APPEND(initials, initial_count) =
        (struct initial){device, {(char *)mapping->pointers[0], mapping->size}, bytes};
}

// A construct with no items loads the program onto the device.
int mappings_start_device(int64_t device) {
    int number = device == DEFAULT_DEVICE ? REAL(omp_get_default_device)() : (int)device;
    if (!services || number < 0 || (number < DEVICE_LIMIT && started >> number & 1) ||
        number >= REAL(omp_get_initial_device)())
        return number;
    if (number >= DEVICE_LIMIT)
        services->fail("Resil follows up to %d devices in a process; hide the others",
                       DEVICE_LIMIT);
    pthread_mutex_lock(&lock);
    if (!(started >> number & 1)) {
        REAL(__tgt_target_data_begin_mapper)(NULL, number, 0, NULL, NULL, NULL, NULL, NULL, NULL);
        each_mapping(note_initial, number);
    }
    started |= UINT64_C(1) << number;
    pthread_mutex_unlock(&lock);
    return number;
}

bool mappings_have_started(void) {
    return started;
}

static void note_attachment(struct attachment fresh) {
    pthread_mutex_lock(&lock);
    size_t index = 0;
    while (index < attachment_count &&
           (attachments[index].slot != fresh.slot || attachments[index].device != fresh.device))
        index++;
    *(index < attachment_count ? &attachments[index] : APPEND(attachments, attachment_count)) =
        fresh;
    pthread_mutex_unlock(&lock);
}

void mappings_note_attachments(int device, struct items items) {
    for (int i = 0; services && i < items.count; i++)
        if ((items.types[i] & MAP_POINTER_AND_OBJECT) && items.bases[i] && items.starts[i])
            note_attachment((struct attachment){device, (void **)items.bases[i],
                                                *(char **)items.bases[i], items.starts[i]});
}

// Gives false unless both are mapped.
static bool find_on_device(struct attachment attachment, void **slot, char **value) {
    if (attachment.device < 0 || attachment.device >= DEVICE_LIMIT ||
        !(started >> attachment.device & 1))
        return false;
    char *start = REAL(omp_get_mapped_ptr)(attachment.start, attachment.device);
    *slot = REAL(omp_get_mapped_ptr)((void *)attachment.slot, attachment.device);
    *value =
        (char *)((uintptr_t)start - ((uintptr_t)attachment.start - (uintptr_t)attachment.value));
    return start && *slot;
}

static void list_mapping(const struct device_object *mapping, int unused) {
    (void)unused;
    services->put(mapping);
}

static bool is_in_global(struct attachment each) {
    for (size_t i = 0; i < initial_count; i++)
        if (initials[i].device == each.device &&
            range_holds(initials[i].on_host, (void *)each.slot))
            return true;
    return false;
}

// A kernel may have aimed the pointer at another array since.
static void list_attachments(void) {
    size_t kept = 0;
    for (size_t i = 0; i < attachment_count; i++) {
        struct attachment each = attachments[i];
        void *slot;
        char *attached, *now;
        if (!find_on_device(each, &slot, &attached)) {
            if (is_in_global(each))
                attachments[kept++] = each;
            continue;
        }
        mappings_copy(each.device, (void *)&now, slot, sizeof now, FROM_DEVICE);
        services->put(&(struct device_object){
            .subject = (void *)each.slot,
            .pointers = {[ATTACHED_START] = each.start},
            .numbers = {0, (intptr_t)each.start - (intptr_t)each.value, now == attached},
            .key = DEVICE_SURVEYED,
            .device = (int16_t)each.device,
            .role = DEVICE_SETTING,
            .kind = ATTACHMENT});
        attachments[kept++] = each;
    }
    attachment_count = kept;
}

void mappings_survey(void) {
    if (!started)
        return;
    each_mapping(list_mapping, 0);
    list_attachments();
}

static void change(__typeof__(__tgt_target_data_end_mapper) *call, int device, void *base,
                   void *start, int64_t size, int64_t type) {
    call(NULL, device, 1, &base, &start, &size, &type, NULL, NULL);
}

static void repeat(__typeof__(__tgt_target_data_end_mapper) *call,
                   const struct device_object *mapping, int64_t times, int64_t type) {
    void *start = (void *)mapping->pointers[0];
    for (; times > 0; times--)
        change(call, mapping->device, start, start, (int64_t)mapping->size, type);
}

static void reset_global(const struct device_object *object) {
    for (const struct initial *each = initials; each < initials + initial_count; each++) {
        if (each->device != object->device || each->on_host.start != object->pointers[0])
            continue;
        void *zeros = each->bytes ? NULL : calloc(1, object->size);
        mappings_copy(each->device, (void *)object->subject, zeros ? zeros : each->bytes,
                      object->size, TO_DEVICE);
        free(zeros);
    }
}

// libomptarget keeps the host's value of the pointer, and puts it back after a copy from the
// device. So it must see the pointer as it was.
static void attach(struct attachment each) {
    void *on_host = *each.slot;
    if (on_host != each.value)
        *each.slot = each.value;
    change(REAL(__tgt_target_data_begin_mapper), each.device, (void *)each.slot, each.start, 1,
           MAP_POINTER_AND_OBJECT | MAP_MEMBER_OF_FIRST);
    change(REAL(__tgt_target_data_end_mapper), each.device, each.start, each.start, 1, 0);
    if (on_host != each.value)
        *each.slot = on_host;
}

// It would skip the next attachment of a global pointer if that is like the last, although the
// restore has changed the device's pointer. No call detaches, so these are attached elsewhere.
static void forget_attachments(void) {
    static char elsewhere;
    for (; attachment_count; attachment_count--) {
        struct attachment each = attachments[attachment_count - 1];
        each.start = &elsewhere;
        if (is_in_global(each))
            attach(each);
    }
}

void mappings_destroy(const struct device_object *object) {
    forget_attachments();
    if (object->kind == GLOBAL) {
        reset_global(object);
    } else if (object->kind == MAPPING) {
        repeat(REAL(__tgt_target_data_end_mapper), object, object->numbers[HOLDS], MAP_HOLD);
        repeat(REAL(__tgt_target_data_end_mapper), object, 1, MAP_DELETE);
    }
}

const void *mappings_renew(const struct device_object *saved) {
    mappings_start_device(saved->device);
    repeat(REAL(__tgt_target_data_begin_mapper), saved, saved->numbers[REFERENCES], 0);
    repeat(REAL(__tgt_target_data_begin_mapper), saved, saved->numbers[HOLDS], MAP_HOLD);
    const char *first = saved->pointers[0];
    const char *start = REAL(omp_get_mapped_ptr)(first, saved->device);
    if (!start || start == first ||
        REAL(omp_get_mapped_ptr)(first + saved->size - 1, saved->device) != start + saved->size - 1)
        services->fail("cannot map %" PRIu64
                       " bytes to device %d again; a spare or a resumed job needs the same devices "
                       "and the same `declare target` variables",
                       saved->size, saved->device);
    return start;
}

void mappings_attach(const struct device_object *object) {
    char *start = (char *)object->pointers[ATTACHED_START], *attached, *restored;
    struct attachment each = {object->device, (void **)object->subject,
                              (char *)((intptr_t)start - object->numbers[ATTACHED_OFFSET]), start};
    void *slot;
    if (!each.slot || !find_on_device(each, &slot, &attached))
        return;
    mappings_copy(each.device, (void *)&restored, slot, sizeof restored, FROM_DEVICE);
    attach(each);
    mappings_copy(each.device, slot,
                  (void *)(object->numbers[IS_UNCHANGED] ? &attached : &restored), sizeof attached,
                  TO_DEVICE);
    note_attachment(each);
}
