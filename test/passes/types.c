// Globals and statics are registered, and descriptors tell pointers from numbers.
// RUN: %link_fake %gcc %s %t -O2 && env DESCRIBE=1 %t > %t.out
// RUN: FileCheck %s --implicit-check-not='global {{table|elsewhere|unused}}' < %t.out
// RUN: %link_fake %clang %s %t -O2 && env DESCRIBE=1 %t | FileCheck %s
#include <pthread.h>
#include <stddef.h>

// CHECK-DAG: type struct cell: number, 16 bytes.
struct cell {
    int row, column;
    char label[8];
};

// CHECK-DAG: type union slot: untyped, 8 bytes.
union slot {
    long number;
    void *pointer;
};

// CHECK-DAG: type struct node: record, 96 bytes; next at 16 is pointer; visit at 24 is pointer; slots at 32 is array; lock at 48 is resource; shared at 88 is pointer; tail at 96 is array.
// CHECK-DAG: type struct node *: pointer, 8 bytes, of struct node.
struct node {
    struct cell cell;
    struct node *next;
    void (*visit)(void);
    union slot slots[2];
    pthread_mutex_t lock;
    int *_Atomic shared;
    double tail[];
};

// CHECK-DAG: global head: struct node *, 8 bytes
struct node *head;
struct node *head;
// CHECK-DAG: global cells: struct cell[3], 48 bytes
static struct cell cells[3];
// CHECK-DAG: global tentative: int[1], 4 bytes
int tentative[];
const int table[] = {1, 2};
extern int elsewhere;
static int unused;

// CHECK-DAG: obstacle cache in , line [[@LINE+1]] (a thread_local variable) always
_Thread_local int cache;

static size_t save(const struct cell *cell, void *buffer, size_t capacity) {
    return cell || buffer || capacity ? 0 : 42;
}
static void load(struct cell *cell, const void *buffer, size_t size) {
    cell->row = buffer && size;
}
// CHECK-DAG: serializer of struct cell, 42 bytes
#pragma resil serialize(struct cell, save, load)

int never_called(void) {
    // CHECK-DAG: global calls: int, 4 bytes
    // CHECK-DAG: global history: int[4], 16 bytes
    static int calls, history[4];
    return history[calls++ % 4];
}

int main(void) {
    return cells[0].row;
}
