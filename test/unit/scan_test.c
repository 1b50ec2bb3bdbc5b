// Blocks take their types from the pointers that reach them. Each holds the address of a global as
// a pointer and as a number, so the fixups show whether it was scanned by type or by guessing.
#include "base/context.h"
#include "expect.h"
#include "state/globals.h"
#include "state/heap.h"
#include "state/scan.h"

struct node {
    struct node *left, *right;
    void *any;
    uintptr_t number;
};

struct other {
    uintptr_t numbers[3];
    void *any;
};

static struct roots {
    struct node *node;
    struct other *other;
    long *numbers;
    void *any;
} roots;

enum { NUMBER, NODE, OTHER, ROOTS, TO_NUMBER, TO_NODE, TO_OTHER, TO_ANY, TYPES };

#define FIELD(record, name, type) {#name, offsetof(struct record, name), type}
#define RECORD(id, record, first, count)                                                           \
    [id] = {#record, 2 * (id), id,  sizeof(struct record), 8, RESIL_RECORD, 0, -1,                 \
            first,   count,    NULL}
#define POINTER(id, target)                                                                        \
    [id] = {#id, 2 * (id), id, sizeof(void *), 8, RESIL_POINTER, 0, target, 0, 0, NULL}

static const struct resil_field fields[] = {
    FIELD(node, left, TO_NODE),       FIELD(node, right, TO_NODE), FIELD(node, any, TO_ANY),
    FIELD(other, any, TO_ANY),        FIELD(roots, node, TO_NODE), FIELD(roots, other, TO_OTHER),
    FIELD(roots, numbers, TO_NUMBER), FIELD(roots, any, TO_ANY)};
static const struct resil_type types[TYPES] = {
    [NUMBER] = {"long", 0, 0, sizeof(long), 8, RESIL_NUMBER, 0, -1, 0, 0, NULL},
    RECORD(NODE, node, 0, 3),
    RECORD(OTHER, other, 3, 1),
    RECORD(ROOTS, roots, 4, 4),
    POINTER(TO_NUMBER, NUMBER),
    POINTER(TO_NODE, NODE),
    POINTER(TO_OTHER, OTHER),
    POINTER(TO_ANY, -1),
};
static struct resil_unit unit = {.types = types, .type_count = TYPES, .fields = fields};

static struct findings findings;
static struct buffer blocks;

static void *allocate(size_t size) {
    void *block = heap_allocate_zeroed(size);
    BUFFER_PUSH(&blocks, void *, block);
    return block;
}

static struct node node_of(struct node *left, struct node *right) {
    return (struct node){left, right, &roots, (uintptr_t)&roots};
}

static struct node *new_node(struct node *left, struct node *right) {
    struct node *node = allocate(sizeof *node);
    *node = node_of(left, right);
    return node;
}

static void clear(void) {
    BUFFER_EACH(&blocks, void *, block)
        heap_free(*block);
    blocks.size = 0;
    roots = (struct roots){0};
}

static void expect_scan(size_t fixups, bool reports_guess) {
    EXPECT(scan_for_fixups(&(struct buffer){0}, &(struct anchors){0}, &findings));
    EXPECT(BUFFER_COUNT(&findings.fixups, struct fixup) == fixups);
    EXPECT(problem_found(&findings.guess) == reports_guess);
}

// Each node is scanned once, over many slabs, with a type of its own or without.
static void test_ring(void) {
    enum { NODES = 10000 };
    struct node *last = roots.node = new_node(NULL, NULL);
    for (int i = 1; i < NODES; i++) {
        last = last->right = new_node(last, roots.node);
        if (i % 3 == 0)
            heap_set_type(&(struct block){.start = (char *)last}, BLOCK_ELEMENTS,
                          type_of_unit(&unit, NODE)->number);
    }
    expect_scan(NODES, false);
    clear();
}

static struct node *new_tree(int depth) {
    return depth ? new_node(new_tree(depth - 1), new_tree(depth - 1)) : NULL;
}

// Thousands of nodes wait at a time. Once no pointer reaches them, they are guessed in quietly.
static void test_tree(void) {
    enum { DEPTH = 14, NODES = (1 << DEPTH) - 1 };
    roots.node = new_tree(DEPTH);
    expect_scan(NODES, false);
    roots.node->left = NULL;
    expect_scan(NODES + NODES / 2, false);
    clear();
}

// Two types share a slab. A block that both claim, or that a void * reaches, is guessed in too.
static void test_disagreement(void) {
    roots.node = new_node(new_node(NULL, NULL), NULL);
    roots.other = allocate(sizeof *roots.other);
    *roots.other = (struct other){{(uintptr_t)&roots}, &roots};
    expect_scan(3, false);
    roots.node->right = (struct node *)roots.other;
    expect_scan(3 + 2, true);
    roots.node->right = NULL;
    roots.any = roots.node->left;
    expect_scan(3 + 2, true);
    clear();
}

// A pointer into an array gives all of it the type. What comes before numbers is guessed in.
static void test_inner_pointers(void) {
    enum { NODES = 1000 };
    struct node *array = allocate(NODES * sizeof *array);
    for (int i = 0; i < NODES; i++)
        array[i] = node_of(NULL, array);
    roots.node = &array[NODES - 1];
    roots.numbers = (long *)&new_node(NULL, NULL)->number;
    expect_scan(NODES + 1, false);
    clear();
}

static void test_stray_pointers(void) {
    roots.node = new_node(NULL, NULL);
    struct node *freed = heap_allocate(sizeof *freed, HEAP_ALIGNMENT);
    *freed = node_of(NULL, NULL);
    heap_free(freed);
    roots.node->left = freed;
    roots.node->right = (struct node *)(HEAP_BASE + HEAP_ZONES * HEAP_ZONE_SPAN - 1);
    roots.other = (struct other *)HEAP_BASE;
    expect_scan(1, false);
    clear();
}

int main(int argc, char **argv) {
    context.main_thread = true;
    modules_refresh();
    for (size_t i = 0; i < module_count(); i++)
        module_at(i)->class = MODULE_SYSTEM;
    location_start(__builtin_frame_address(0), argc, argv);
    module_of(&unit)->class = MODULE_PROGRAM;
    types_add_unit(&unit);
    globals_add(
        (struct global){"roots", {(char *)&roots, sizeof roots}, type_of_unit(&unit, ROOTS)});
    test_ring();
    test_tree();
    test_disagreement();
    test_inner_pointers();
    test_stray_pointers();
    return 0;
}
