#!/usr/bin/env bash
# `resil run` gives the program's own status, and fails when the job did, whatever mpirun says.
# RUN: scenario --cc gcc %t %s

resilcc "$(dirname "$0")/Inputs/obey.c" -o obey
expect() {
    local status=0
    timeout --foreground 20 resil run "${@:2}" >output 2>errors || status=$?
    cat errors >&2
    test $status = "$1"
}

expect 0 -n 2 --spares 1 -- ./obey echo '--two words' <<<hello
grep -x "2 ranks, argument '--two words', input hello" output
grep 'first checkpoint' errors
count 1 <errors
expect 0 -n 3 --every 0.001s ./obey echo again </dev/null
grep 'nothing protects' errors
count 1 <errors

expect 7 -n 2 --spares 1 ./obey fail
expect 9 -n 2 --spares 1 ./obey abort

expect 1 -n 2 --kill 1@3 ./obey finish
grep '^resil: .*no spare is left' errors | count 1

expect 1 -n 1 --kill 0@3 ./obey finish
grep '^resil: the job failed: 1 of 1 ranks did not finish' errors

expect 1 -n 2 ./plain
grep "^resil: ./plain never reached Resil's MPI_Init" errors

RESIL_MPIRUN=false expect 1 -n 2 ./obey finish
grep '^resil: mpirun exited with status 1 before any rank' errors
