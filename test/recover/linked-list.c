// A ring whose nodes come and go, with its sentinel on the stack. Rank 0 dies, then another.
// RUN: survive --kill 0@6 --kill 2@15 %t %s
#include "../support/coupling.h"

#include <stdlib.h>

struct node {
    struct node *next, *previous;
    double value;
};

static void insert_after(struct node *place, double value) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){place->next, place, value};
    place->next = place->next->previous = node;
}

static void drop(struct node *node) {
    node->previous->next = node->next;
    node->next->previous = node->previous;
    free(node);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    struct node ring = {&ring, &ring, 0};
    for (int i = 0; i < 10; i++)
        insert_after(&ring, i);
    int step = 0;
#pragma resil loop
    while (step++ < STEPS) {
        double oldest = ring.previous->value;
        drop(ring.previous);
        for (int i = 0; i < 1 + step % 3; i++)
            insert_after(&ring, couple(oldest + i));
    }
    double sum = 0;
    for (; ring.next != &ring; drop(ring.next))
        sum = sum * 0.75 + ring.next->value;
    return finish(sum);
}
