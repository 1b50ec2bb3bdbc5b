#!/usr/bin/env bash
# A file gives the same messages and status as with the plain compiler.
# RUN: scenario %t %s

cat >suspect.c <<'END'
#include <stdlib.h>
#define SAME(a, b) ((a) == (b))
#pragma message "said once"
#pragma unheard of
static int unused(void) { return 0; }
int choose(int n) {
    int table[4] = {0};
    switch (n) {
    case 0:
        n++;
        /* fall through */
    case 1:
        n++;
    case 2:
        return table[n + 4];
    }
    if (SAME(n, n))
        return 1;
}
END
echo 'int broken(void) { return undeclared; }' >broken.c
echo '#include "absent.h"' >unfinished.c

compare() {
    local plain=0 wrapped=0
    mpicc "$@" 2>plain.txt || plain=$?
    rm -f ./*.o
    resilcc "$@" 2>wrapped.txt || wrapped=$?
    diff plain.txt wrapped.txt
    test $plain = $wrapped
}

compare -O2 -Wall -Wextra -Wpedantic -c suspect.c
grep -e -Wunused-function wrapped.txt
grep -e -Wunknown-pragmas wrapped.txt
test -f suspect.o
# Only the optimizer sees this one.
echo 'int table[4]; int beyond(void) { int n = 7; return table[n]; }' >late.c
compare -O2 -Wall -c late.c
[[ $RESIL_CC != gcc ]] || grep -e -Warray-bounds wrapped.txt
# A file without warnings is compiled once.
RESIL_VERBOSE=1 resilcc -O2 -Wall -c main.c 2>&1 | not grep discarded
compare -w -c suspect.c
compare -Wall -c -fsyntax-only suspect.c
test ! -e suspect.o
compare -Wall -Werror -c suspect.c
test ! -e suspect.o
compare -c unfinished.c

# An error does not keep the next source from being compiled.
compare -c broken.c ring.c
test ! -e broken.o
test -f ring.o

# The directive itself is no cause for a warning.
resilcc -std=c99 -O2 -Wall -Wextra -Wpedantic -Werror -c main.c 2>&1 | count 0
resilcxx -x c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -c main.c 2>&1 | count 0

RESIL_WARNINGS=front-end resilcc -O2 -Wall -c suspect.c 2>front-end.txt
grep -e -Wunknown-pragmas front-end.txt
not grep 'above array bounds' front-end.txt
