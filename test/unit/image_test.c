// Saves a state and restores it over variables that lie elsewhere, as a replacement's do.
#include "base/context.h"
#include "expect.h"
#include "state/globals.h"
#include "state/heap.h"
#include "state/image.h"

#include <string.h>

struct record {
    uintptr_t number;
    struct record *link;
    void *foreign;
    int lock;
};

enum { NUMBER, POINTER, OPAQUE_POINTER, LOCK, RECORD };

static const struct resil_field fields[] = {
    {"link", offsetof(struct record, link), POINTER},
    {"foreign", offsetof(struct record, foreign), OPAQUE_POINTER},
    {"lock", offsetof(struct record, lock), LOCK}};
static const struct resil_type types[] = {
    [NUMBER] = {"long", 10, 1, sizeof(long), 8, RESIL_NUMBER, 0, -1, 0, 0, NULL},
    [POINTER] = {"struct record *", 20, 2, sizeof(void *), 8, RESIL_POINTER, 0, RECORD, 0, 0, NULL},
    [OPAQUE_POINTER] = {"void *", 30, 3, sizeof(void *), 8, RESIL_POINTER, 0, -1, 0, 0, NULL},
    [LOCK] = {"lock", 40, 4, sizeof(int), 4, RESIL_RESOURCE, 0, -1, 0, 0, NULL},
    [RECORD] = {"struct record", 50, 5, sizeof(struct record), 8, RESIL_RECORD, 0, -1, 0, 3, NULL}};
static struct resil_unit unit = {.types = types, .type_count = 5, .fields = fields};

static struct record global;
static struct findings findings;

// One process's view: a variable on its stack, and a library's object.
struct process {
    struct record local;
    long scratch[4];
    struct buffer roots;
    struct anchors anchors;
};

static void *library_object(void) {
    static char *objects[4];
    static int count;
    objects[count] = malloc(8);
    foreign_add((struct range){objects[count], 8}, module_of(&global), false, false);
    return objects[count++];
}

static void arrive(struct process *process, int lock) {
    process->local = (struct record){.foreign = library_object(), .lock = lock};
    BUFFER_PUSH(&process->roots, struct root, "local",
                {(char *)&process->local, sizeof process->local}, type_of_unit(&unit, RECORD),
                RESIL_IN_PLACE, NULL);
    BUFFER_PUSH(&process->roots, struct root, "scratch",
                {(char *)process->scratch, sizeof process->scratch}, type_of_unit(&unit, NUMBER),
                RESIL_SKIPPED, NULL);
    scan_for_anchors(&process->roots, &process->anchors);
}

static void release(struct process *process) {
    buffer_release(&process->roots);
    anchors_release(&process->anchors);
}

__attribute__((noinline)) static void test_restore_elsewhere(void) {
    struct process first = {0}, second = {0};
    arrive(&first, 1);
    arrive(&second, 2);
    void *second_object = second.local.foreign;

    // The block has no type of its own; the pointer that reaches it gives one.
    struct record *block = heap_allocate_zeroed(sizeof *block);
    *block = (struct record){(uintptr_t)&first.local, &first.local, first.local.foreign, 0};
    first.local.link = block;
    global.link = &first.local + 1;
    first.scratch[0] = 5;
    srand(3);
    struct buffer image = {0};
    EXPECT(scan_for_fixups(&first.roots, &first.anchors, &findings));
    EXPECT(!problem_found(&findings.guess));
    image_save(&image, &first.roots, &first.anchors, &findings);

    int next_random = rand();
    heap_free(block);
    void *younger = heap_allocate(100000, HEAP_ALIGNMENT);
    global.link = NULL;
    image_restore(reader_of(&image), &second.roots, &second.anchors, false);

    struct block found;
    EXPECT(second.local.link == block && heap_find(block, &found) && !heap_find(younger, &found));
    EXPECT(block->link == &second.local && global.link == &second.local + 1);
    EXPECT(block->number == (uintptr_t)&first.local);
    EXPECT(block->foreign == second_object && second.local.foreign == second_object);
    EXPECT(second.local.lock == 2 && second.scratch[0] == 0);
    EXPECT(rand() == next_random);

    second.local.foreign = library_object();
    EXPECT(!scan_for_fixups(&second.roots, &second.anchors, &findings));
    EXPECT(strstr(findings.problem.text, "the member `foreign` of `local` points to memory of"));

    buffer_release(&image);
    release(&first);
    release(&second);
}

int main(int argc, char **argv) {
    context.main_thread = true;
    modules_refresh();
    for (size_t i = 0; i < module_count(); i++)
        module_at(i)->class = MODULE_SYSTEM;
    location_start(__builtin_frame_address(0), argc, argv);
    types_add_unit(&unit);
    globals_add(
        (struct global){"global", {(char *)&global, sizeof global}, type_of_unit(&unit, RECORD)});
    test_restore_elsewhere();
    return 0;
}
