#!/usr/bin/env bash
# A signal or the time limit makes a checkpoint, and ends the job with status 75.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
build_worker
export RESIL_EVERY=1000

# stopped STATUS
stopped() {
    test "$1" = 75
    test "$(grep -c '^resil: stopped at iteration' errors)" = 1
    iteration=$(sed -n 's/.*"event":"stop".*"iteration":\([0-9]*\).*/\1/p' events)
    test "$(wc -l <work/log-0)" = "$iteration"
}

has_begun() {
    [[ -f work/log-1 ]] && (($(wc -l <work/log-1) > $1))
}

# Each signal comes in the middle of an iteration, and no further one begins.
iteration=0
for signal in TERM USR1; do
    PAUSE_MS=1000 launch worker &
    job=$!
    await 20 has_begun "$iteration"
    mapfile -t pids < <(sed -n 's/.*"event":"start".*"pid":\([0-9]*\).*/\1/p' events)
    kill -$signal "${pids[@]}"
    begun=$(wc -l <work/log-1) status=0
    wait $job || status=$?
    stopped $status
    test "$iteration" = "$begun"
done
resumed_at '[1-9]'

for _ in 1 2 3; do
    before=$iteration status=0
    PAUSE_MS=200 RESIL_TIME_LIMIT=0.1s launch worker || status=$?
    resumed_at "$before"
    stopped $status
    ((iteration > before))
done
launch worker
resumed_at "$iteration"
is_plain_result
