#!/usr/bin/env bash
# Without ULFM, spares become relaunch. The launcher is detected, too.
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/checks.sh"
build_steps 3 30

timeout --foreground 60 resil run -n 3 --spares 1 --every 4 --events events --kill 1@14 --kill 0@27 \
    ./steps 30 <input >output 2>errors
has_events kill 2
has_events relaunch 2
has_resumed
grep 'has no fault tolerance' errors | count 1
if [[ $LAUNCHER == hydra ]]; then is_expected output; else has_expected_result output; fi

resilcc "$(dirname "$0")/where.c" -o where
mpirun -n 2 ./where </dev/null 2>errors
grep "^$LAUNCHER: rank \([01]\) of 2, local \1," errors | count 2
