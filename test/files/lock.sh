#!/usr/bin/env bash
# Two jobs cannot share a directory, and the lock of a dead one is taken over.
# REQUIRES: hosts
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
build_worker
mkdir first

# The second job is on another host, where the first one's process ids mean nothing.
(cd first && RESIL_EVENTS=events PAUSE_MS=500 exec mpirun -n 2 ../worker </dev/null >results) &
first=$!
await 20 test -d ck/checkpoint-000001
(cd work && hosts 1 mpirun -n 2 ../worker </dev/null 2>../errors) && false
test "$(grep -c "^resil: another job, with process [0-9]* on .*, is using $top/ck" errors)" = 1
rmdir work

mapfile -t pids < <(sed -n 's/.*"event":"start".*"pid":\([0-9]*\).*/\1/p' first/events)
kill -KILL "${pids[@]}"
wait $first && false
rm first/events
(cd first && hosts 1 mpirun -n 2 ../worker </dev/null | sort >results)
resumed_at '[0-9]+'
work=first is_plain_result
