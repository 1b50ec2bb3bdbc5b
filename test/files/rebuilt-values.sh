#!/usr/bin/env bash
# A rebuild must not mix old and new constants, nor move an array from under a pointer outside it.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
mkdir expected work

build() {
    resilcc -O0 -w "$@" "$inputs/strays.c" -o strays
}

begin() {
    rm -rf ck
    build "$@"
    RESIL_KILL_AT=0@rename:4 launch strays && return 1
    test -d ck/checkpoint-000003
}

mpicc -w "$inputs/strays.c" -o plain
work=$top/expected launch plain

# shellcheck disable=SC2016 # the backquotes are the messages'
{
    begin
    build -DRATE=0.7
    refuses 'the new build gives rate: 0.3 -> 0.7; add --reconfigure' strays
    build -DSPREAD
    refuses 'the pointer `cells`, which this build' strays
    # The variables keep the checkpoint's last bits.
    build -DNUDGE=1.0000000000000004
    launch strays
    grep 'the program has been rebuilt' errors
    resumed_at 8
    is_plain_result

    begin -DIN_LOOP
    build -DIN_LOOP -DSPREAD
    refuses 'lays apart the variable `.*` of strays.c and' strays
    begin -DON_STACK
    build -DON_STACK -DSPREAD
    refuses 'the pointer `cells`, which this build' strays
}

# A build that crashes says nothing against the checkpoint.
begin
build -DCRASH
(cd work && not timeout 60 resil run -n 2 ../strays 2>../errors)
grep 'for the second time since the job resumed with another build' errors
test -z "$(find ck -name 'aside-*')"
build
launch strays
resumed_at 8
is_plain_result
