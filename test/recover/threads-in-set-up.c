// Threads build a list in an order that differs from run to run, so a replacement's own list is not
// the checkpoint's.
// RUN: survive --flags -pthread %t %s
#include "../support/coupling.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

struct node {
    struct node *next;
    long (*weigh)(long);
    long key;
    long count[];
};

static struct node *list;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long triple(long x) {
    return 3 * x;
}

static void *build(void *first_key) {
    for (long key = *(long *)first_key; key < 800; key += 4) {
        struct node *node = calloc(1, sizeof *node + (size_t)(1 + key % 5) * sizeof(long));
        node->weigh = triple;
        node->key = key;
        sched_yield();
        pthread_mutex_lock(&lock);
        node->next = list;
        list = node;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    pthread_t threads[4];
    long first_keys[4] = {0, 1, 2, 3};
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, build, &first_keys[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        long sum = 0;
        for (struct node *node = list; node; node = node->next)
            sum += node->key * (node->count[node->key % 5] += node->weigh(node->key + step));
        value = couple(value + (double)sum);
    }
    return finish(value);
}
