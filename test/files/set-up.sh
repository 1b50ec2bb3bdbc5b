#!/usr/bin/env bash
# Set-up runs again on a resume. It damages no output, and sees what it saw the first time.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
ranks=1 input=$top/numbers
seq 100 >numbers
mkdir expected work
mpicc -w "$inputs/careless.c" -o careless.plain
work=$top/expected launch careless.plain

# The library comes after libresil, so Resil too takes its clock for the system's.
gcc -shared -fPIC -D_GNU_SOURCE "$inputs/later.c" -o liblater.so
resilcc "$inputs/careless.c" -o careless
resilcc "$inputs/careless.c" -Wl,--no-as-needed "$PWD/liblater.so" -o careless.later
die_at() {
    RESIL_KILL=0@$1 launch "$2" && return 1
    grep -q '"event":"kill"' events
}
die_at 9 careless
input=/dev/null RESIL_TRUST=later die_at 17 careless.later
resumed_at '[48]'
RESIL_TRUST=later launch careless.later
resumed_at '(12|16)'
grep -x 'result clocks 1' work/results
is_plain_result
