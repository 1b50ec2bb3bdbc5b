#!/usr/bin/env bash
# A program with no MPI runs with no launcher, and is relaunched and stopped like any other.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/Inputs/checks.sh"
gcc -DSERIAL "$(dirname "$0")/Inputs/steps.c" -o plain-steps
resilcc -DSERIAL "$(dirname "$0")/Inputs/steps.c" -o steps
seq 1000 | ./plain-steps 200 >expected
export RESIL_MPIRUN=absent

# The time limit holds for all launches together.
seq 1000 | resil run --dir saved --every 4 --events events --kill 0@14 --time-limit 3s \
    ./steps 200 gate >first &
ends_with 75 $!
has_events kill 1
has_events relaunch 1
has_resumed

touch gate
seq 1000 | resil run --dir saved --every 4 --events events ./steps 200 gate >second
has_resumed
cat first second | cmp expected -
