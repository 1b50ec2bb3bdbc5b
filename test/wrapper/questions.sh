#!/usr/bin/env bash
# Questions get the back end's or the MPI wrapper's answer, with Resil's part added.
# RUN: scenario %t %s

diff <(resilcc --version | sed '$d') <("$RESIL_CC" --version)
resilcxx --version | grep -E '^resilcxx \(Resil\) [0-9.]+$'
diff <(resilcc -dumpmachine) <("$RESIL_CC" -dumpmachine)
diff <(resilcc -print-file-name=libc.so) <("$RESIL_CC" -print-file-name=libc.so)
resilcc -v 2>&1 | grep "$RESIL_CC version"

test "$(resilcxx --showme:command)" = "$RESIL_CXX"
test "$(resilcc --showme:libs)" = "resil $(mpicc --showme:libs)"
resilcc --showme | grep "^$RESIL_CC .*-D_RESIL.*libresil.*-lmpi"
resilcc --showme -c main.c | not grep libresil

# The flags that it shows build a program that uses the runtime.
printf '#include <mpi.h>\n#include <resil.h>\nint main(void) { return resil_role(); }\n' >hand.c
eval "$RESIL_CC $(resilcc --showme:compile) hand.c $(resilcc --showme:link) -o hand"
./hand

# RESIL_CC beats the MPI wrapper's choice. With neither, a compiler that exists is found.
OMPI_CC=false resilcc -c ring.c
test "$(env -u RESIL_CC resilcc --showme:command)" = "$OMPI_CC"
env -u RESIL_CC -u OMPI_CC resilcc -c ring.c

mkdir 'my tools'
ln -s "$(command -v "$RESIL_CC")" 'my tools'
RESIL_CC="$PWD/my tools/$RESIL_CC" resilcc -c ring.c
