#!/usr/bin/env bash
# Only a job whose ranks have all exited with status 0 has finished; any other resumes.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
build_neighbour
work=$top/expected launch neighbour.plain

# Each launch resumes, and takes back what the exit handler before it wrote.
FAIL="return" launch neighbour && false
FAIL="exit" launch neighbour && false
resumed_at '2[04]'
FAIL=handler run_neighbour && false
resumed_at '2[04]'
FAIL=quit launch neighbour && false
resumed_at '2[04]'
FAIL=destructor run_neighbour --spares 1 2>errors && false
grep 'rank 1 did not get through its destructors' errors
resumed_at '2[04]'
run_neighbour --spares 1
resumed_at '2[04]'
is_plain_result

launch neighbour
grep 'has finished, so this one starts from the beginning' errors
started_over
