#!/usr/bin/env bash
# A checkpoint is not used if the undo log that leads back to it could not be written.
# REQUIRES: hosts
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/strangers.sh
source "$(dirname "$0")/Inputs/strangers.sh"
if [[ ! -e app ]]; then
    prepare reopened
    unshare --map-root-user --mount bash -euxo pipefail "$0"
    return
fi

uses=(reopened)
anew
mkdir ck
mount -t tmpfs -o size=2m tmpfs ck
# The job has changed no file yet, so its undo log has no block of the disk to grow into.
PAUSE_AT=0 RESIL_TIME_LIMIT=0.001s launch app "${uses[@]}" || test $? = 75
grep -q '"event":"stop"' events
not cp /dev/zero ck/filler
RESIL_KILL=1@39 launch app "${uses[@]}" && exit 1
grep 'No space left on device' errors

rm ck/filler
before=$(fingerprint)
if launch app "${uses[@]}"; then
    resumed_at '[0-9]+'
    is_plain_result
else
    grep '^resil:.*undo' errors
    test "$(fingerprint)" = "$before"
fi
