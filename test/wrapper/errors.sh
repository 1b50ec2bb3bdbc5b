#!/usr/bin/env bash
# A command that cannot be carried out says why, and what to do.
# RUN: scenario --cc gcc %t %s

echo @cycle.rsp >cycle.rsp
sed 's/resil loop/resil loop evry(2)/' main.c >misspelt.c
{
    not resilcc -static main.c ring.c
    # CHECK: resil: cannot link with -static: {{.*}}; drop -static
    not resilcc -c main.c ring.c -o both.o
    # CHECK-NEXT: resil: cannot give -o with -c or -S and several sources
    not resilcc -c main.c -o ./main.c
    # CHECK-NEXT: resil: the output ./main.c is the source file itself
    not resilcc main.c ring.c -o ring.c
    # CHECK-NEXT: resil: the output ring.c is the source file itself
    not resilcc main.c -o
    # CHECK-NEXT: resil: -o needs a value after it
    not resilcc @cycle.rsp
    # CHECK-NEXT: resil: the response file cycle.rsp includes itself
    RESIL_CC=absent not resilcc -c main.c
    # CHECK-NEXT: resil: RESIL_CC is 'absent', which is not a program
    RESIL_MPICXX=absent not resilcxx -c main.c
    # CHECK-NEXT: resil: cannot find MPI's compiler wrapper 'absent'; set RESIL_MPICXX
    RESIL_CC=resilcc not resilcc -c main.c
    # CHECK-NEXT: resil: the compiler behind the wrapper is the wrapper itself
    RESIL_WARNINGS=some not resilcc -c main.c
    # CHECK-NEXT: resil: RESIL_WARNINGS: bad value 'some'; expected all or front-end
    TMPDIR=absent not resilcc -c main.c
    # CHECK-NEXT: resil: cannot make a directory in absent: {{.*}}; set TMPDIR
    not resilcc -c absent.c
    # CHECK-NEXT: absent.c: No such file
    not resilcc -c misspelt.c
    # CHECK: misspelt.c:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}}evry
    not resilcc -fsyntax-only misspelt.c
    # CHECK: misspelt.c:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}}evry
} 2>&1 | FileCheck "$0"
test -z "$(find . -name '*.o')"
cmp ring.c "$SOURCE_DIR/test/support/ring/ring.c"
