#!/usr/bin/env bash
# A program knows its place before MPI_Init, under mpirun and under none.
# RUN: scenario --cc gcc %t %s

resilcc "$(dirname "$0")/Inputs/where.c" -o where

./where alone 2>&1 | grep -x "none: rank 0 of 1, local 0, spare 0, job '' in '', coordinator ''"
RESIL_RANK=3 RESIL_SIZE=5 RESIL_JOB_ID=mine RESIL_COORDINATOR='[fd00::1]' ./where alone 2>&1 |
    grep -x "none: rank 3 of 5, local 0, spare 0, job 'mine' in '', coordinator 'fd00::1'"
RESIL_SIZE=many not ./where alone 2>&1 | grep "^resil: RESIL_SIZE: bad value 'many'"

# The spare has no rank at first, and is then given the answers of the rank that it replaces.
timeout --foreground 60 resil run -n 2 --spares 1 --kill 1@5 --events events ./where \
    </dev/null 2>errors
grep -c '"event":"kill"' events | grep -x 1
grep ^prrte errors | sort | FileCheck "$0" -DHOST="$(hostname -s)"
# CHECK:      prrte: rank -1 of 2, local {{[0-2]}}, spare 1, job '[[JOB:[^']+]]' in '', coordinator '[[HOST]]
# CHECK-NEXT: prrte: rank 0 of 2, local 0, spare 0, job '[[JOB]]'
# CHECK-NEXT: prrte: rank 1 of 2, local {{[12]}}, spare 0, job '[[JOB]]'
