// A list of particles whose storage grows and shrinks with it. `{0}` is the empty list.
#ifndef PARTICLES_LIST_H
#define PARTICLES_LIST_H

struct particle {
    double position;
    double velocity;
};

struct list {
    struct particle *items;
    int count;
    int capacity;
};

void list_resize(struct list *list, int count);
void list_add(struct list *list, struct particle particle);

// The last particle takes the place of the removed one.
void list_remove(struct list *list, int index);

void list_free(struct list *list);

#endif
