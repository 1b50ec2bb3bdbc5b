#!/usr/bin/env bash
# A file that is damaged or missing is named, and the job goes on from the checkpoint before.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
build_worker
RESIL_KILL_AT=0@rename:5 launch worker && false
mkdir saved
cp -a ck work saved
newest=ck/checkpoint-000004/node-0

start_again() {
    rm -r ck work
    cp -a saved/{ck,work} .
}

# falls_back WHAT
falls_back() {
    launch worker
    test "$(grep -c "^resil: checkpoint 4: $top/$newest is $1" errors)" = 1
    resumed_at 8
    is_plain_result
    start_again
}

truncate --size -1 $newest
falls_back truncated
flip $newest 100000
falls_back 'damaged in its data'
flip $newest 20
falls_back 'damaged in its header'
rm $newest
falls_back missing

flip ck/resil-job 12
launch worker
grep 'resil-job is damaged' errors
resumed_at 12
is_plain_result
start_again

flip ck/resil-undo/rank-1 100
refuses 'undo log .*rank-1 is damaged' worker
start_again

# Starting over would empty the output.
truncate --size 50 ck/checkpoint-*/node-0
refuses 'no checkpoint in .* can be read' worker
