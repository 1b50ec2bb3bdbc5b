#!/usr/bin/env bash
# A flag beats its variable, and both reach the ranks.
# RUN: scenario --cc gcc %t %s

cat >'fake mpirun' <<'END'
#!/bin/sh
echo "$*"
env | grep -E '^(RESIL_(SPARES|EVERY|KILL|EVENTS|MTBF)|OMPI_ALLOW)' | sort
END
chmod +x 'fake mpirun'
echo stale >events
unset OMPI_ALLOW_RUN_AS_ROOT OMPI_ALLOW_RUN_AS_ROOT_CONFIRM
RESIL_MPIRUN='./fake mpirun' RESIL_SPARES=bad RESIL_EVERY=30s RESIL_KILL=0@1 \
    not resil run -n4 --spares=2 --kill 1@5 --kill 3@9 --events events \
    --mpirun-args '--host a:6' ./plain -n 7 | FileCheck "$0" --match-full-lines -DDIR="$PWD"
# CHECK:      --host a:6 --with-ft ulfm -n 6 --output tag:raw -x RESIL_OUTPUT_TOKEN -x RESIL_RECORD -x RESIL_ORIGIN -x RESIL_SPARES -x RESIL_EVERY -x RESIL_DIR -x RESIL_FILE_EVERY -x RESIL_KILL -x RESIL_EVENTS ./plain -n 7
# CHECK-NEXT: RESIL_EVENTS=[[DIR]]/events
# CHECK-NEXT: RESIL_EVERY=30s
# CHECK-NEXT: RESIL_KILL=1@5,3@9
# CHECK-NEXT: RESIL_SPARES=2
# CHECK-NOT:  {{.+}}
test ! -s events

resil run --help | grep -e '--kill RANK@ITERATION'
resil --help | grep instrument
resil --version | grep -E '^resil [0-9.]+$'
