#!/usr/bin/env bash
# After each kill the job is relaunched from its files, with the same input, and prints each line once.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/Inputs/checks.sh"
build_steps 3 30
run() {
    timeout --foreground 60 resil run -n 3 --every 4 --events events "$@" >output 2>errors
}

# The first kill comes before any checkpoint, so that launch starts over and reads the pipe again.
seq 1000 | run --dir 'my files' --kill 1@0 --kill 0@14 --kill 2@27 ./steps 30
is_expected output
has_events kill 3
has_events relaunch 3
has_resumed
grep -c '^resil: .*; relaunching' errors | grep -x 3

# A file is rewound. The shell's other children, such as this `cat`, outlive a relaunch.
(exec resil run -n 3 --every 4 --events events --recovery relaunch --kill 0@0 --kill 1@22 \
    ./steps 30 <input > >(cat >output && touch copied))
await test -e copied
is_expected output
has_events relaunch 2
has_resumed

# The spare takes the first death, and a relaunch the second. Then there is a spare again.
run --spares 1 --dir spared --kill 1@10 --kill 2@18 --kill 0@27 ./steps 30 <input
is_expected output
has_events kill 3
has_events relaunch 1
has_resumed

# The launcher itself dies. No rank of its launch runs beside the next one's.
rm output
resil run -n 3 --every 4 --events events --dir orphaned ./steps 30 gate <input >output &
await has_passed 13
old_ranks=$(list_ranks)
family $! | sed -n 2p | xargs kill -KILL
await grep -q '"event":"relaunch"' events
list_ranks | not grep -Fx "$old_ranks"
touch gate
ends_with 0 $!
has_expected_result output
has_resumed
