#!/usr/bin/env bash
# With spares, the job's output goes through `resil run`, whatever its reader and mpirun do.
# RUN: scenario --cc gcc %t %s

resilcc "$(dirname "$0")/Inputs/obey.c" -o obey
run() {
    timeout --foreground 20 resil run -n 2 --spares 1 "$@" </dev/null
}
launcher() {
    printf '#!/bin/sh\n%s\n' "$1" >launcher
    chmod +x launcher
}

# A slow reader gets all, even after mpirun has ended.
run ./obey print | { sleep 2 && cat; } | cmp - <(seq 20000)

# A reader that goes away ends the job.
status=0
env --default-signal=PIPE timeout --foreground 20 resil run -n 2 --spares 1 ./obey babble \
    </dev/null | head -n 1 >output || status=$?
test "$(kill -l $status)" = PIPE
test -z "$(find /proc/[0-9]*/exe -lname "$PWD/obey" 2>/dev/null)"

# Late output is passed on, but a process that only keeps the streams open is not waited for.
launcher '(sleep 0.2; echo late; echo late error >&2; exec sleep 60) & echo $! >lingerer'
status=0
RESIL_RETRIES=0 RESIL_MPIRUN=./launcher run ./obey finish >output 2>errors || status=$?
kill "$(cat lingerer)"
test $status = 1
grep -x late output
grep -x 'late error' errors

# A user's own form of output is left alone, and has no markers in it.
run --mpirun-args '--output tag' ./obey print >output 2>errors
grep "^resil: mpirun's --output leaves the output to mpirun" errors
seq -f '[1,0]<stdout>: %g' 20000 | cmp - output

# Nor do markers get into a file that a script sends the program's output to.
run sh -c 'exec ./obey finish >>log'
count 0 <log
