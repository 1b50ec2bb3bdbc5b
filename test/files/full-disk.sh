#!/usr/bin/env bash
# A full or read-only disk is a warning, and the last good checkpoint stays.
# REQUIRES: hosts
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
if [[ ! -e worker ]]; then
    build_worker
    unshare --map-root-user --mount bash -euxo pipefail "$0"
    return
fi

mkdir ck
mount -t tmpfs -o size=1500k tmpfs ck
RESIL_KEEP=9 launch worker
test "$(grep -c 'cannot write checkpoint .*No space left on device; the job goes on' errors)" = 1
is_plain_result
test -z "$(find ck -name 'partial-*' -o -name 'removed-*')"

RESIL_KEEP=9 die_at 19 worker
grep 'cannot write checkpoint' errors
mount -o remount,ro ck
launch worker
grep "cannot write to $top/ck: Read-only file system; the job goes on" errors
resumed_at '[48]'
is_plain_result
