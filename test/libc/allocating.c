// What the C library allocates for the program is saved like the program's own blocks. A pattern
// and a jump buffer from set-up stay usable.
// RUN: survive --cc gcc --opt -O2 --flags '-D_GNU_SOURCE -D_FORTIFY_SOURCE=2' --kill 1@10 --kill 0@19 %t %s
#include "../support/coupling.h"

#include <argz.h>
#include <assert.h>
#include <envz.h>
#include <malloc.h>
#include <obstack.h>
#include <regex.h>
#include <search.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

enum { TEXTS = 7 };

static char *texts[TEXTS], *words, *settings;
static size_t words_size, settings_size;
static wchar_t *wide;
static void *tree;
static struct hsearch_data table;
static struct obstack stack;
static regex_t pattern;
static jmp_buf way_out;

static int compare(const void *a, const void *b) {
    return strcmp(a, b);
}

static void renew(int step) {
    for (int i = 0; i < TEXTS; i++)
        free(texts[i]);
    free(wide);
    int number = 0, used = 0;
    assert(asprintf(&texts[0], "%d", step) > 0);
    assert(sscanf("3 % skip word ]x", "%d %% %*s%n %ms %m[]x]", &number, &used, &texts[1],
                  &texts[2]) == 3);
    texts[3] = getcwd(NULL, 0);
    texts[4] = get_current_dir_name();
    texts[5] = canonicalize_file_name(".");
    texts[6] = strcpy(pvalloc(8), "page");
    wide = wcsdup(L"wide");
}

static double advance_all(int step) {
    if (step % 7 == 0)
        renew(step);
    double sum = ++wide[0];
    for (int i = 0; i < TEXTS; i++)
        sum += ++texts[i][0];
    char key[16];
    snprintf(key, sizeof key, "k%d", step * 5 % 13);
    ENTRY *entry = NULL;
    assert(hsearch_r((ENTRY){strdup(key), calloc(1, sizeof(int))}, ENTER, &entry, &table));
    sum += ++*(int *)entry->data + (tfind(key, &tree, compare) != NULL);
    assert(strcmp(*(char **)tsearch(strdup(key), &tree, compare), key) == 0);
    assert(argz_add(&words, &words_size, key) == 0);
    assert(envz_add(&settings, &settings_size, key, texts[0]) == 0);
    obstack_blank(&stack, 700);
    ((char *)obstack_base(&stack))[0] = (char)step;
    return sum + argz_count(words, words_size) + settings_size + obstack_object_size(&stack) +
           regexec(&pattern, key, 0, NULL, 0);
}

static int simulate(void) {
    static double value;
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        value = couple(value + advance_all(step));
    regfree(&pattern);
    return (int)couple(value);
}

int main(int argc, char **argv) {
    static int result;
    MPI_Init(&argc, &argv);
    obstack_init(&stack);
    assert(hcreate_r(64, &table) && regcomp(&pattern, "k1[0-2]", REG_NOSUB) == 0);
    if (setjmp(way_out))
        return finish(result);
    result = simulate();
    longjmp(way_out, 1);
}
