#!/usr/bin/env bash
# No line is lost when a repeated stretch prints other lines, or when `resil run` is killed.
# RUN: scenario --cc gcc %t %s

unset RESIL_QUIET
trap 'rm -f hold' EXIT

resilcc "$(dirname "$0")/Inputs/chatter.c" -o chatter
mpicc "$(dirname "$0")/Inputs/chatter.c" -o chatter.plain
run() {
    timeout --foreground 60 resil run -n 2 "$@" </dev/null
}
await() {
    timeout 30 sh -c "until $1; do sleep 0.05; done"
}
# The ranks outlive `resil run` for a moment, and it can remove nothing.
kill_run() {
    kill -KILL "$1"
    wait "$1" || true
    await "! find /proc/[0-9]*/exe -lname '$PWD/chatter' 2>/dev/null | grep . >/dev/null"
    rm -rf hold .resil-record-*
}

# The second pass is two lines shorter.
mpirun -n 2 ./chatter.plain fewer >expected </dev/null
rmdir passed
run --spares 1 --recovery global --every 100 --kill 1@9 ./chatter fewer >output 2>errors
cmp expected output
grep 'it had 1 recovery' errors
grep 'rank 0 printed other lines.*resil verify' errors | count 1
grep 'some lines differed.*resil verify' errors | count 1

# A line that is unfinished at the checkpoint comes whole from the run that resumes.
touch hold
resil run -n 2 --dir unfinished ./chatter commas >output </dev/null &
await 'test -d unfinished/checkpoint-000003'
kill_run $!
run --dir unfinished ./chatter commas >>output 2>errors
grep 'resuming from checkpoint 3, at iteration 8' errors
mpirun -n 2 ./chatter.plain commas </dev/null | cmp - output
test ! -e unfinished/.resil-unfinished-lines

# A checkpoint does not count while lines from before it wait for their reader.
touch hold
mkfifo pipe
resil run -n 2 --dir stalled --events events ./chatter flood >pipe </dev/null &
exec 3<pipe
await "grep -qs '\"checkpoint\".*\"iteration\":8,' events"
kill_run $!
cat <&3 >output
exec 3<&-
run --dir stalled ./chatter flood >rest 2>errors
grep 'resuming from checkpoint 2, at iteration 4' errors
mpirun -n 2 ./chatter.plain flood </dev/null | sort >expected
# The kill may have cut the last line short.
{ sed '$d' output && cat rest; } | sort -u | cmp expected -

# Ranks whose markers never come do not keep checkpoints from counting.
run --dir silent --kill 1@9 sh -c 'exec ./chatter commas >/dev/null' 2>errors
grep -E 'resuming from checkpoint [23]' errors
not grep 'cannot write checkpoint' errors
