#!/usr/bin/env bash
# The same command resumes, a finished job does not, and another job is refused by name.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
build_worker

# A kill at the head of iteration 12 comes while checkpoint 4 is being written.
die_at 12 worker
test -z "$(find ck -perm /077)"
refuses "the arguments: none then, and '20' 'it.x27s' now" worker 20 "it's"
ranks=3 refuses 'the number of ranks: 2 then, and 3 now' worker
resilcc "$SOURCE_DIR/test/recover/random.c" -o other
refuses 'source file worker.c: there then, and gone now' other
RESIL_RESUME_FROM=99 refuses 'has no good checkpoint 99' worker
launch worker
resumed_at '(8|12)'
is_plain_result
test "$(find ck -name 'checkpoint-*' | wc -l)" = 3

launch worker
grep 'has finished, so this one starts from the beginning' errors
started_over
is_plain_result

# The user names an older one, and the program's files go back to it.
RESIL_KEEP=9 die_at 17 worker
RESIL_RESUME_FROM=ck/checkpoint-000002/ die_at 5 worker
resumed_at 4
test -d ck/aside-000003
test "$(wc -l <work/log-1)" = 5
RESIL_RESUME_FROM=3 refuses 'checkpoint 3 was set aside' worker
launch worker
resumed_at 4
is_plain_result

# Of what is in the directory, --fresh removes only Resil's.
die_at 12 worker
mkdir ck/checkpoint-000077
touch ck/checkpoint-000077/mine ck/notes
RESIL_FRESH=1 launch worker
started_over
is_plain_result
rm -r ck/checkpoint-000077/mine ck/notes ck/checkpoint-000077

RESIL_FRESH=1 RESIL_KILL_AT=0@rename launch worker && false
launch worker
grep 'has no checkpoint yet, so the job starts over' errors
started_over
is_plain_result
