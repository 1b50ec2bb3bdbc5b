#!/usr/bin/env bash
# The output of -E compiles again, as a source or as preprocessed text, and a macro in a clause
# keeps its meaning although its definition is gone.
# RUN: scenario %t %s

sed -i 's/^#pragma resil loop/#define HALF 3\n#define INTERVAL (2 * HALF)\n& every(INTERVAL)/' main.c

# A macro never replaces the name of a clause.
resilcc -Devery=never -E main.c >again.c
grep -x '#pragma resil loop every((2 \* 3))' again.c
not grep '^#define' again.c
resilcc -E ring.c -o ring.i
resilcc -Wall -Wextra -Werror again.c ring.i -o from-source
same-result plain from-source

resilcc -E -P main.c -o main.i
resilcc main.i ring.i -o from-text
resil run -n 2 --events events ./from-text
grep '"checkpoint"' events | grep -o '"iteration":[0-9]*' | FileCheck "$0" --match-full-lines
# CHECK:      "iteration":0
# CHECK-NEXT: "iteration":6
# CHECK-NEXT: "iteration":12

# Anything else is preprocessed as ever, except that _RESIL is defined.
diff <(mpicc -E -P ring.c) <(resilcc -E -P ring.c)
printf '#ifdef _RESIL\nwrapped\n#endif\n' | resilcc -E -P - | grep -x wrapped
