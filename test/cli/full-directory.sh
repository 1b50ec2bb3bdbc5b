#!/usr/bin/env bash
# A job recovers and is judged rightly though its working directory has no room.
# REQUIRES: hosts
# RUN: scenario --cc gcc %t %s

unset RESIL_QUIET

resilcc main.c ring.c -o app
mkdir full
unshare --map-root-user --mount bash -ec '
    mount -t tmpfs -o size=4k none full
    cd full
    head -c 4096 /dev/zero >filler
    timeout --foreground 60 resil run -n 2 --spares 1 --every 4 --kill 1@10 ../app
' </dev/null >output 2>errors
mpirun -n 2 ./plain </dev/null | sort | cmp - <(sort output)
grep 'it had 1 recovery' errors
grep 'No space left' errors | grep -v 'cannot write checkpoint\|resil-checkpoints' | count 1
grep 'the working directory is full' errors
