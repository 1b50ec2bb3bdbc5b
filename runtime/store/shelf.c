#include "store/shelf.h"

struct copy *shelf_begin(struct shelf *shelf, uint64_t epoch) {
    struct copy *copy = &shelf->copies[epoch % 2];
    copy->epoch = 0;
    return copy;
}

void shelf_reuse_last(struct shelf *shelf, uint64_t epoch) {
    struct copy *copy = &shelf->copies[epoch % 2], *last = &shelf->copies[(epoch - 1) % 2];
    last->epoch = 0;
    buffer_swap(&copy->image, &last->image);
    buffer_swap(&copy->sums, &last->sums);
}

void shelf_seal(const struct shelf *shelf, struct copy *copy, uint64_t epoch) {
    copy->log_size = shelf->log.size;
    copy->epoch = epoch;
}

struct copy *shelf_find(struct shelf *shelf, uint64_t epoch) {
    struct copy *copy = &shelf->copies[epoch % 2];
    return epoch && copy->epoch == epoch ? copy : NULL;
}

void shelf_keep_only(struct shelf *shelf, uint64_t epoch) {
    const struct copy *kept = shelf_find(shelf, epoch);
    for (int i = 0; i < 2; i++)
        if (&shelf->copies[i] != kept)
            shelf->copies[i].epoch = 0;
    shelf->log.size = kept ? kept->log_size : 0;
}

void shelf_swap(struct shelf *a, struct shelf *b) {
    struct shelf first = *a;
    *a = *b;
    *b = first;
}

void shelf_release(struct shelf *shelf) {
    shelf_keep_only(shelf, 0);
    for (int i = 0; i < 2; i++) {
        buffer_release(&shelf->copies[i].image);
        buffer_release(&shelf->copies[i].sums);
    }
    buffer_release(&shelf->log);
}
