#!/usr/bin/env bash
# Ctrl-C, and SIGTERM to `resil run` alone, end every process of the job.
# RUN: scenario --cc gcc %t %s

resilcc "$(dirname "$0")/Inputs/obey.c" -o obey

set -m # each job gets a process group, as in a terminal
for signal in INT TERM; do
    : >output
    env --default-signal resil run -n 2 --spares 1 ./obey wait </dev/null >output &
    until (($(grep -c ^pid output) >= 2)); do
        kill -0 $!
        sleep 0.05
    done
    if [[ $signal == INT ]]; then kill -INT -- -$!; else kill -TERM $!; fi
    status=0
    wait $! || status=$?
    test "$(kill -l $status)" = $signal
    test -z "$(find /proc/[0-9]*/exe -lname "$PWD/obey" 2>/dev/null)"
done
