#!/usr/bin/env bash
# `resil suggest` names the time loop first, and its flag protects that loop with no edit.
# RUN: scenario --cc gcc %t %s

cp "$SOURCE_DIR"/test/tools/Inputs/unmarked.* .
line=$(grep -n '// the time loop' unmarked.c | cut -d: -f1)
resil explain unmarked.c | sed -n 1p | grep "^unmarked.c:$line:"

resilcc -O2 -DLIBRARY -c unmarked.c -o library.o
resilcc -O2 unmarked.c library.o -o app
resil suggest -n 2 ./app 20 | tee whole.out
sed -n 1p whole.out | grep -E "^unmarked.c:$line: in .main.: .* 20 iterations of [0-9.]+ ms each, 8\.. MB of state$"
grep 'in .advance.: .* entered 20 times' whole.out
grep ' 5 iterations .* not in step' whole.out

# A run of hours is ended.
resil suggest -n 2 --time 1s ./app 1000000 | tee brief.out
grep 'the program was ended after' brief.out
flag=$(grep -o -e '--resil-loop=.*' brief.out)
test "$flag" = "--resil-loop=unmarked.c:$line"
test "$(tail -n 1 brief.out | wc -l)" = 1

mpicc -O2 -DLIBRARY -c unmarked.c -o plain.o
mpicc -O2 unmarked.c plain.o -o plain
resilcc "$flag:name(steps)" -O2 -E "$PWD/unmarked.c" >expanded.c
resilcc "$flag:name(steps)" -O2 expanded.c library.o -o app
same-result -n 2 --kill 1@9 plain app 20

sed 's/$/\r/' unmarked.c >'é b.c'
RESIL_CC=clang resilcc "--resil-loop=é b.c:$line" 'é b.c' library.o -o app
same-result -n 2 --kill 1@9 --plain-has-run plain app 20

not resilcc --resil-loop=unmarked.c:$((line - 1)) -c unmarked.c 2>&1 | grep 'no loop begins on that line'
not resilcc --resil-loop=unmarked.c -c unmarked.c 2>&1 | grep 'expected FILE:LINE'
not resil suggest -n 2 ./plain 1 2>&1 | grep 'check that resilcc'

resilfc -O2 unmarked.f90 -o app
not resil suggest -n 2 ./app | grep -e 'Fortran with --resil-probes'
resilfc --resil-probes -O2 unmarked.f90 -o app
flag=$(resil suggest -n 2 ./app | grep -o -e '--resil-loop=.*')
test "$flag" = "--resil-loop=unmarked.f90:$(grep -n 'the time loop' unmarked.f90 | cut -d: -f1)"
mpifort -O2 unmarked.f90 -o plain
resilfc "$flag" -O2 unmarked.f90 -o app
same-result -n 2 --kill 1@9 plain app
