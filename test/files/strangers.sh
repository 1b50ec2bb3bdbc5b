#!/usr/bin/env bash
# What someone else wrote to a job's files is kept, or the job is refused by the file's name.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/strangers.sh
source "$(dirname "$0")/Inputs/strangers.sh"
prepare reopened written history control notes
interrupt

# keeps_mark NAME: if the job goes on, all else is as in the plain run.
keeps_mark() {
    try_resume "$1"
    has_mark "$1"
    if ((status == 0)); then
        diff -r -x "${1##*/}" expected work
        grep -vF "$mark" "work/$1" | diff "expected/$1" -
    fi
}

# A log that others append to, a file that the job made after its checkpoint, and one that it only
# opened for update.
for name in reopened.log notes/step-14 control.txt; do
    again
    append_mark $name
    keeps_mark $name
done

again
edit control.txt 0
try_resume control.txt
has_mark control.txt

# Another job has written its own, longer output under the same name.
again
for _ in {1..40}; do echo "$mark"; done >work/written.log
try_resume written.log
has_mark written.log
((status)) || diff -r expected work

# What the job wrote before its checkpoint is gone, and must not come back as zeros.
for name in written.log history.dat; do
    again
    mv work/$name work/moved
    is_refused $name
done

again
append_mark reopened.log
RESIL_TRUST=reopened.log goes_on -x reopened.log
has_mark reopened.log

# The same holds when a spare takes over.
meanwhile append_mark reopened.log
has_mark reopened.log
if ((status)); then
    grep '^resil:.*reopened.log' errors
else
    grep -q '"event":"recovery"' events
    sed -i "/$mark/d" work/reopened.log
    is_plain_result
fi
