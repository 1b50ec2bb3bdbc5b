#!/usr/bin/env bash
# How much is written, and when.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"

# written CHECKPOINT
written() {
    sed -n "s/.*\"event\":\"file\".*\"checkpoint\":$1,.*\"written\":\([0-9]*\).*/\1/p" events
}

# 16 MB never change. They are written once, also across a resume, and outlive their checkpoint.
table=1000000 build_worker
RESIL_KEEP=2 die_at 17 worker
(($(written 1) > 16000000 && $(written 4) < 1000000))
test -d ck/lender-000001
(($(du --summarize --apparent-size --block-size 1 ck | cut -f 1) < 20000000))
RESIL_KEEP=2 launch worker
resumed_at '(12|16)'
is_plain_result
awk -F '"written":' '/"file"/ && $2 + 0 > 1000000 { exit 1 }' events

# A lender that goes missing while the job runs is not built on.
rm events
RESIL_KILL_AT=0@rename:4 PAUSE_MS=100 launch worker &
await 20 grep -qs '"file".*"checkpoint":2,' events
rm ck/checkpoint-000001/node-0
wait $! && false
launch worker
resumed_at 8
is_plain_result

RESIL_COMPRESS=1 die_at 13 worker
(($(written 1) < 2000000))
launch worker
resumed_at '(8|12)'
is_plain_result

# Files have an interval of their own, which need be no multiple of the other.
env -C work resil run -n 2 --spares 1 --recovery global --every 4 --file-every 6 --kill 1@19 ../worker |
    sort >work/results
is_plain_result
grep -q '"event":"recovery".*"iteration":18,' events
test "$(sed -n 's/.*"file".*"iteration":\([0-9]*\).*/\1/p' events | sed -n 1,3p | xargs)" = '0 6 12'
rm events
PAUSE_MS=50 RESIL_FILE_EVERY=0.3s launch worker
(($(grep -c '"file"' events) >= 2 && $(grep -c '"file"' events) < 20))
