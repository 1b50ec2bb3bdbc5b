#!/usr/bin/env bash
# `resil instrument` takes its flags from compile_commands.json, in either form, or from the
# command line. What it writes needs only the plain compiler and the runtime.
# RUN: scenario %t %s

mkdir build 'my headers'
mv ring.h 'my headers'
mpi=$(mpicc --showme:incdirs)
cat >build/compile_commands.json <<END
[{"directory": "$PWD/build", "file": "../main.c",
  "command": "ccache $RESIL_CC -I \\"../my headers\\" -I$mpi -MD -o main.o -c ../main.c"},
 {"directory": "$PWD", "file": "$PWD/ring.c",
  "arguments": ["resilcc", "-Imy headers", "-c", "ring.c"]}]
END
resil instrument main.c -o main.i -p build
resil instrument ring.c -o ring.i -p build/compile_commands.json
test "$(ls build)" = compile_commands.json
not grep '^#pragma resil' main.i
mpicc -w -fexceptions -funwind-tables -c main.i ring.i
mpicc main.o ring.o -L"$BUILD_DIR/lib" -Wl,-rpath,"$BUILD_DIR/lib" -lresil -o app
same-result plain app

resil instrument ring.c -o - -- -I 'my headers' -Dhistory=renamed | grep 'long renamed'
