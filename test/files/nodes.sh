#!/usr/bin/env bash
# Across three hosts: a file for each, a resume on other hosts, and the copies of the local tier.
# REQUIRES: hosts
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
ranks=4
if [[ ! -e worker ]]; then
    build_worker
    hosts 3 bash -euxo pipefail "$0"
    return
fi

# on HOSTS [VARIABLE=VALUE]...
on() {
    local settings=(-x RESIL_DIR -x RESIL_EVERY -x RESIL_EVENTS) setting
    for setting in "${@:2}"; do
        settings+=(-x "$setting")
    done
    rm -f events
    (cd work && timeout 60 mpirun -n $ranks --host "$1" "${settings[@]}" ../worker </dev/null \
        2>../errors | sort >results)
}

on host0:2,host1:1,host2:1 RESIL_KILL=1@13 && false
test "$(echo ck/checkpoint-000003/*)" = "$(echo ck/checkpoint-000003/node-{0,1,2})"
on host2:3,host0:1
resumed_at '(8|12)'
is_plain_result

# Only the first checkpoint is flushed. Then one host's files are gone, and its ranks move.
local_tier=("RESIL_LOCAL_DIR=$top/local" RESIL_FLUSH_EVERY=100)
on host0:2,host1:1,host2:1 RESIL_KILL=1@13 "${local_tier[@]}" && false
test "$(echo ck/checkpoint-*)" = ck/checkpoint-000001
test -z "$(find local -perm /077)"
rm -r local/*/host0
on host2:2,host1:2 RESIL_KILL=1@18 "${local_tier[@]}" && false
resumed_at '(8|12)'

# The copy on the other host stands in for one that is damaged.
for file in local/*/host1/checkpoint-*/node-0; do
    flip "$file" 80
done
on host2:2,host1:2 "${local_tier[@]}"
grep 'host1/checkpoint-[0-9]*/node-0 is damaged' errors
resumed_at '(13|17)'
is_plain_result
test -z "$(find local -type f)"
