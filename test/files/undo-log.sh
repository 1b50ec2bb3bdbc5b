#!/usr/bin/env bash
# Without a sound undo log a checkpoint is not used, so no line is written twice.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/strangers.sh
source "$(dirname "$0")/Inputs/strangers.sh"
prepare reopened table
interrupt
log=ck/resil-undo/rank-0
size=$(stat -c %s $log)

for harm in "rm -r ck/resil-undo" "rm $log" "truncate -s 0 $log" "truncate -s -1 $log" \
    "flip $log $((size - 9))"; do
    again
    $harm
    try_resume resil-undo
    ((status)) || is_plain_result
done
