#!/usr/bin/env bash
# The program may use Resil's names in --dir: nothing of its own is counted, renamed or removed.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
build_neighbour
export NAMES=. RESIL_DIR=.
for folder in expected work; do
    mkdir $folder/resil-undo
    for name in resil-{job,record,lock-1,lock-90,undo/rank-0}; do
        echo mine >"$folder/$name"
    done
done
work=$top/expected launch neighbour.plain

# Resil's own are all that the plain run lacks.
is_intact() {
    diff -r expected work >differences || true
    not grep -vE '^Only in work: (.*\.resil|resil-lock-[0-9])$' differences
}

run_neighbour --keep 1 --kill 1@18
resumed_at '(12|16)'
is_intact
test "$(echo work/checkpoint-*.resil | wc -w)" = 1

# A new job removes the checkpoints of the last, and no others.
unset NAMES
rm work/steps
launch neighbour
grep 'has finished, so this one starts from the beginning' errors
is_intact

# A lock of the user's on the directory does not hold the job up.
exec {held}<work
flock $held
run_neighbour
