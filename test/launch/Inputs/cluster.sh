#!/usr/bin/env bash
# What the tests on three hosts share.
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/checks.sh"
build_steps 4 400

# start FLAG...: returns once the job has a checkpoint.
start() {
    rm -rf gate output events saved
    resil run -n 4 --every 4 --dir saved --events events "$@" ./steps 400 gate <input >output &
    job=$!
    await has_passed 14
    await has_filed
}

processes_of() {
    find /proc/[0-9]*/ns/net -lname "$(on-host "$1" readlink /proc/self/ns/net | tr '[]' '??')" \
        2>/dev/null | cut -d / -f 3 || true
}

ranks_of() {
    comm -12 <(processes_of "$1" | sort) <(list_ranks | sort)
}

has_ranks_again() {
    grep -q '"event":"relaunch"' events && has_resumed
}

# Lines that a host had not yet passed on go down with it, so only the first host's are all there.
ends_well() {
    touch gate
    ends_with 0 "$job"
    has_expected_result output
    diff <(grep '^rank 0' expected) <(grep '^rank 0' output)
}

# goes_on_without HOST
goes_on_without() {
    await has_ranks_again
    grep "\"event\":\"host-lost\".*\"$1\"" events
    has_events host-lost 1
    has_events relaunch 1
    test -z "$(ranks_of "$1")"
    list_ranks | count 4
    ends_well
}
