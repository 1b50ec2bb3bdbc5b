#!/usr/bin/env bash
# A unit that gcc accepts and Clang cannot parse stops the build, with the reason and a way out.
# RUN: scenario --cc gcc %t %s

cat >nested.c <<'END'
int calls;
int outer(int n) {
    int inner(void) { return n + calls++; }
    return inner();
}
END
not resilcc -c nested.c 2>&1 | FileCheck "$0"
# CHECK: nested.c:3:{{[0-9]+}}: error:
# CHECK: Clang cannot parse {{.*}}nested.c
# CHECK: plain compiler
test ! -e nested.o

mpicc -c nested.c
resilcc main.c ring.c nested.o -o app
same-result plain app
