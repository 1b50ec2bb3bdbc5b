// The program's blocks come from its own heap, and get their type where they are allocated.
// RUN: %link_fake %gcc %s %t -O2 && env DESCRIBE=1 %t | FileCheck %s

// No optimization or header may bring the C library's symbols back.
// DEFINE: %{symbols} = -DEVERY_FUNCTION -D_GNU_SOURCE -O2 && nm -u %t.o | FileCheck %s --check-prefix=SYMBOL --implicit-check-not='U {{[a-z_]*(alloc|free|dup|printf|path|line|delim)(_chk)?$}}'
// RUN: %instrument %gcc %s %t %{symbols}
// RUN: %instrument %gcc %s %t -D_FORTIFY_SOURCE=2 %{symbols}
// RUN: %instrument %clang %s %t %{symbols}
// SYMBOL-DAG: U resil_asprintf
// SYMBOL-DAG: U resil_calloc
// SYMBOL-DAG: U resil_free
// SYMBOL-DAG: U resil_getline
// SYMBOL-DAG: U resil_malloc
// SYMBOL-DAG: U resil_realloc
// SYMBOL-DAG: U resil_realpath
// SYMBOL-DAG: U resil_strdup
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node {
    struct node *next;
};

void *blocks[8];
void (*release)(void *) = free;

static void *xmalloc(size_t size) {
    return malloc(size);
}

#ifdef EVERY_FUNCTION
void *cleared(size_t size) {
    return memset(malloc(size), 0, size);
}
void *fresh(size_t size) {
    return realloc(NULL, size);
}

char *texts(char **text, size_t *capacity) {
    if (asprintf(text, "%zd", getline(text, capacity, stdin)) < 0)
        return realpath(*text, NULL);
    return strdup(*text);
}
#endif

int main(int count, char **words) {
    // CHECK: block of struct node, elements
    struct node *nodes = xmalloc(count * sizeof *nodes);
    // CHECK-NEXT: block of double *, elements
    blocks[0] = (double **)calloc(count, 8);
    // CHECK-NEXT: block of struct node, header
    nodes = realloc(nodes, sizeof(struct node) + strlen(*words)); // NOLINT(*-realloc-usage)
    // CHECK-NOT: block
    char *bytes = malloc(count);
    blocks[1] = (long *)memset(bytes, 0, sizeof(char));
    release(nodes);
    return 0;
}
