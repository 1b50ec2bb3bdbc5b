#!/usr/bin/env bash
# A job that is refused, or has lost its lock, writes nothing more.
# RUN: scenario --cc gcc %t %s
# The same when it has stood still between its look at the lock and the change of a file.
# RUN: env STOP_IN=readlink scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
build_neighbour
work=$top/expected launch neighbour.plain

family() {
    local child
    echo "$1"
    for child in $(pgrep -P "$1"); do
        family "$child"
    done
}

all_files() {
    fingerprint
    md5sum events
}

# With --fresh, the second job expects no resume, and its constructor would write at once.
EARLY=1 GATE=gate run_neighbour 2>first-errors &
first=$!
await 60 test -s work/waiting
await 60 grep -q '"event":"file","time.*"checkpoint":3' events
before=$(md5sum events work/{early,steps})
EARLY=1 run_neighbour --fresh 2>errors && false
grep 'another job, with process' errors
test "$(md5sum events work/{early,steps})" = "$before"

# The first stands still, and a second takes over and finishes.
mapfile -t sleepers < <(family $first)
if [[ -n ${STOP_IN-} ]]; then
    for process in "${sleepers[@]}"; do
        ! grep -qxz OMPI_COMM_WORLD_RANK=$((ranks - 1)) "/proc/$process/environ" || writer=$process
    done
    strace -o trace -p "$writer" -P "$PWD/work/waiting" -e inject="$STOP_IN:signal=STOP" &
    await 60 grep -q 'stopped by SIGSTOP' trace
    kill $!
    wait $! || true
fi
kill -STOP "${sleepers[@]}"
before=$(md5sum events work/steps)
ranks=3 EARLY=1 run_neighbour 2>errors && false
grep 'the number of ranks: 2 then, and 3 now' errors
test "$(md5sum events work/steps)" = "$before"
EARLY=1 run_neighbour
resumed_at 8
cmp expected/steps work/steps

before=$(all_files | grep -v resil-record)
kill -CONT "${sleepers[@]}"
wait $first && false
grep 'another job has taken over' first-errors | count 1
not grep relaunching first-errors
test "$(all_files)" = "$before"
