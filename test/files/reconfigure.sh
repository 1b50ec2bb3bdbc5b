#!/usr/bin/env bash
# --reconfigure takes what a changed deck, input, argument or constant gives, and the job ends as a
# plain run with those does. What cannot be taken is refused by name, and changes nothing.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
mkdir expected work
resilcc -O2 "$inputs/steered.c" -o steered
resilcc -O2 -DBOOST=4.0 "$inputs/steered.c" -o boosted
mkdir rebuilt && mv boosted rebuilt/steered
mpicc -O2 -w -DBOOST=4.0 "$inputs/steered.c" -o plain

# The steps, the gain, the start, the cells, the barriers and the title.
deck() {
    echo "$*" | tee expected/deck >work/deck
}

deck 16 1 5 8 1 short
input=$top/slope
echo 1 >slope
RESIL_KILL_AT=0@rename:5 launch steered && false

# shellcheck disable=SC2016 # the backquotes are the messages'
{
    refuses 'the arguments: .* add --reconfigure' steered 0.5
    export RESIL_RECONFIGURE=1
    deck 16 1 6 8 1 short
    refuses 'settings->energy: 5 -> 6, but the loop has changed' steered
    deck 16 1 5 9 1 short
    refuses 'the size .*`field`' steered
    deck 16 1 5 8 2 short
    refuses "set-up's communication: .* MPI_Barrier" steered
}

# A set-up that goes another way with nothing edited is no reason to refuse.
deck 16 1 5 8 1 short
cp -a ck saved-ck && cp -a work saved-work
EXTRA_BARRIER=1 launch steered
grep 'resumes unchanged' errors
resumed_at 12
work=$top/expected launch plain
is_plain_result
rm -r ck work && mv saved-ck ck && mv saved-work work

# Stopped, and all four ways at once. A checkpoint of them is there before the loop goes on.
deck 18 2.5 5 8 1 lengthy
echo 2.25 >slope
die_at 13 rebuilt/steered 0.5
for change in 'settings->steps: 16 -> 18' 'settings->gain: 1 -> 2.5' 'offset: 0 -> 0.5' \
    'boost: 1 -> 4' 'settings->title: "short" -> "lengthy"' 'table\[7\]: 1 -> 2.25' \
    'settings->rule: &halve -> &third'; do
    test "$(grep -c "^resil: reconfigured: $change" errors)" = 1
done
RESIL_RECONFIGURE=0 launch rebuilt/steered 0.5
resumed_at 12
work=$top/expected launch plain 0.5
is_plain_result

# Finished, and extended. A spare then replays the new set-up.
deck 40 2.5 5 8 1 lengthy
work=$top/expected launch plain 0.5
(cd work && timeout 60 resil run -n 2 --spares 1 --kill 1@30 ../rebuilt/steered 0.5 <../slope \
    2>../errors | sort >results)
grep 'settings->steps: 18 -> 40' errors
grep 'rank 1 died; a spare has taken over' errors
not grep relaunching errors
is_plain_result

# A script that still has the flag.
launch rebuilt/steered 0.5
grep 'finds no value' errors
resumed_at '4[0-4]'
is_plain_result
