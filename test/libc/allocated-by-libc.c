// A block that stays the C library's must not change or go while the program points to it.
// RUN: resilcc -O1 %s -o %t
// RUN: not resil run -n 2 --spares 1 %t change 2>&1 | FileCheck %s --check-prefix=CHANGE
// CHANGE: resil: {{.*}}`name` points to memory of the C library that changes in the loop
// RUN: not resil run -n 2 --spares 1 %t free 2>&1 | FileCheck %s --check-prefix=FREE
// FREE: resil: {{.*}}`pattern` points to memory of {{the C library that is freed|libc.so.6 that it did not}}
#include "../support/coupling.h"

#include <pwd.h>
#include <regex.h>
#include <string.h>

static char *name;
static regex_t pattern;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    name = getpwuid(0)->pw_name;
    regcomp(&pattern, "a", 0);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (strcmp(argv[1], "change") == 0) {
            name[0]++;
        } else {
            regfree(&pattern);
            regcomp(&pattern, "b", 0);
        }
        value = couple(value + name[0] + regexec(&pattern, "b", 0, NULL, 0));
    }
    return finish(value);
}
