// A library that is built without Resil. Each function keeps a count in another way.
#include "stateful.h"

#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

long stateful_exported = 5;

static long advance(long *count) {
    return *count = (*count * 31 + 7) % 1000003;
}

static long in_variable(void) {
    static long count = 3;
    return advance(&count);
}

static long in_exported_variable(void) {
    return advance(&stateful_exported);
}

static long in_thread_local(void) {
    static __thread long count = 2, *own;
    if (!own)
        own = &count;
    return advance(own);
}

static long *made_by_constructor;
static pthread_key_t key;

__attribute__((constructor)) static void construct(void) {
    made_by_constructor = calloc(1, sizeof(long));
    pthread_key_create(&key, free);
}

static long in_heap(void) {
    return advance(made_by_constructor);
}

static long behind_key(void) {
    if (!pthread_getspecific(key))
        pthread_setspecific(key, calloc(1, sizeof(long)));
    return advance(pthread_getspecific(key));
}

static long in_mapping(void) {
    static long *count;
    if (!count)
        count = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return advance(count);
}

// The loader picks a variant of `cos`, which has no symbol.
static long by_function_pointer(void) {
    static double (*volatile function)(double);
    static long count;
    if (!function)
        function = cos;
    return (long)(1000 * function((double)advance(&count)));
}

// With the rest of an old pointer, the count looks like an address.
static long beside_half_a_pointer(void) {
    static char large[1 << 18];
    static volatile union {
        char *pointer;
        unsigned short count;
    } *both;
    if (!both) {
        both = malloc(sizeof *both);
        both->pointer = &large[sizeof large / 2];
        both->count = 0;
    }
    return both->count += 5;
}

static long under_lock(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static long count;
    pthread_mutex_lock(&lock);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    pthread_mutex_unlock(&lock);
    return advance(&count);
}

static long in_stream(void) {
    static FILE *stream;
    if (!stream)
        stream = tmpfile();
    fputs("more", stream);
    return ftell(stream);
}

static long in_environment(void) {
    static const char *path;
    path = path ? path : getenv("PATH");
    return strcmp(path, getenv("PATH"));
}

static sem_t asked, done;
static long answer;

static void *serve(void *unused) {
    for (long count = 0; sem_wait(&asked) == 0; sem_post(&done))
        answer = advance(&count) + in_thread_local() + behind_key();
    return unused;
}

static long on_stack_of_thread(void) {
    static pthread_t thread;
    if (!thread && !sem_init(&asked, 0, 0) && !sem_init(&done, 0, 0))
        pthread_create(&thread, NULL, serve, NULL);
    sem_post(&asked);
    sem_wait(&done);
    return answer;
}

long stateful_next(int way) {
    static long (*const ways[STATEFUL_WAYS])(void) = {
        in_variable,    in_exported_variable, in_thread_local,       in_heap,    behind_key,
        in_mapping,     by_function_pointer,  beside_half_a_pointer, under_lock, in_stream,
        in_environment, on_stack_of_thread};
    return ways[way]();
}

long stateful_call_back(long (*function)(void)) {
    static long (**kept)(void);
    if (function)
        *(kept = malloc(sizeof *kept)) = function;
    return (*kept)();
}
