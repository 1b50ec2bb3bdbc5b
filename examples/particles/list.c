#include "list.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void list_resize(struct list *list, int count) {
    if (!list->items || count > list->capacity || count < list->capacity / 4) {
        list->capacity = count + (count / 2) + 1;
        struct particle *moved = realloc(list->items, (size_t)list->capacity * sizeof *moved);
        if (!moved) {
            fputs("particles: out of memory; ask for fewer particles\n", stderr);
            MPI_Abort(MPI_COMM_WORLD, 2);
            exit(2);
        }
        list->items = moved;
    }
    list->count = count;
}

void list_add(struct list *list, struct particle particle) {
    list_resize(list, list->count + 1);
    list->items[list->count - 1] = particle;
}

void list_remove(struct list *list, int index) {
    list->items[index] = list->items[list->count - 1];
    list_resize(list, list->count - 1);
}

void list_free(struct list *list) {
    free(list->items);
    *list = (struct list){0};
}
