#!/usr/bin/env bash
# Relaunches that get no further are bounded, and a program's own end is never relaunched.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/Inputs/checks.sh"
build_steps 2 30
resilcc "$SOURCE_DIR/test/cli/Inputs/obey.c" -o obey
start() {
    timeout --foreground 60 resil run -n 2 --every 4 --events events "$@" <input >output 2>errors &
}

# The job dawdles before it dies, so its checkpoints are whole. Two launches resume from the last,
# and the third from the one before.
CRASH_AT=14 start --dir stuck --retries 3 ./steps 30 gate
if wait $!; then false; fi
has_events relaunch 3
grep '^resil: giving up after 3 relaunches that got no further' errors
grep '"event":"resume"' events | grep -o '"iteration":[0-9]*' | uniq | FileCheck "$0"
# CHECK:      "iteration":12
# CHECK-NEXT: "iteration":8

# Each of these gets further than the last.
start --dir moving --retries 1 --kill 0@11 --kill 1@15 --kill 0@19 ./steps 20 gate
ends_with 0 $!
has_events relaunch 3

start --dir aborted ./obey abort
ends_with 9 $!
has_events relaunch 0
start --dir failed ./obey fail
ends_with 7 $!
has_events relaunch 0
