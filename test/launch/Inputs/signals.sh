#!/usr/bin/env bash
# However SIGTERM or SIGUSR1 is sent, the job stops at a checkpoint, and the same command goes on.
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/checks.sh"
build_steps 2 1000
set -m # each job gets a process group, as in a terminal

start() {
    rm -f output
    env --default-signal resil run -n 2 --every 100000 --events events --dir "$1" ./steps 1000 gate \
        <input >output &
    await grep -qs ' step [1-9][0-9]' output
}

for way in alone group everyone; do
    start saved
    case $way in
    alone) kill -USR1 $! && kill -TERM $! ;;
    group) kill -TERM -- -$! ;;
    everyone) family $! | xargs kill -TERM ;;
    esac
    ends_with 75 $!
    grep '"event":"stop"' events
    has_events relaunch 0
    has_no_ranks
    cat output >>outputs
done
touch gate
start saved
ends_with 0 $!
has_resumed
is_expected outputs output

rm gate
start interrupted
kill -INT -- -$!
ends_with 130 $!
has_events relaunch 0
has_no_ranks

start killed
kill -KILL $!
await has_no_ranks
rm -r .resil-record-*

# Nothing is left even if the launcher does nothing, and the ranks make no call at all.
start abandoned
run=$!
mapfile -t members < <(family $run | while read -r member; do
    if grep -qsz ^RESIL_RECORD= /proc/"$member"/environ; then echo "$member"; fi
done)
((${#members[@]} >= 3))
kill -STOP "${members[@]}"
kill -KILL $run
for member in "${members[@]}"; do
    await not grep -qsz . /proc/"$member"/environ
done
rm -r .resil-record-*
# A launcher that is killed cannot remove its files.
find "$TMPDIR" -mindepth 1 -delete
