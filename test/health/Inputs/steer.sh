# shellcheck shell=bash
# What the tests in this folder share. Each builds patient.c once, and then for each case starts a
# job, does something to it while it marks time, and lets it finish.
set -euo pipefail
inputs=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
ranks=3

fail() {
    echo "$1" >&2
    tail -n 25 "$work"/{err,events} >&2 || true
    exit 1
}

# prepare DIRECTORY
prepare() {
    work=$(realpath -m "$1")
    rm -rf "$work"
    mkdir -p "$work/plain"
    cd "$work"
    pair gcc "$inputs/patient.c" "$work/patient"
    touch gate
    (cd plain && OMPI_MCA_coll_han_priority=0 mpirun -n $ranks ../patient.plain | sort >../plain.out)
}

# eventually COMMAND...: runs it until it succeeds.
eventually() {
    local deadline=$((SECONDS + ${STEER_SECONDS:-60}))
    until "$@"; do
        ((SECONDS < deadline)) || fail "it never came true that: $*"
        sleep 0.05
    done
}

# events PATTERN: prints how many match.
events() {
    grep -Ecs "$1" "$work/events" || true
}

has_events() {
    (($(events "$1") + 0 >= ${2-1}))
}

# await PATTERN [COUNT]
await() {
    eventually has_events "$@"
}

expect_events() {
    (($(events "$2") == $1)) || fail "expected $1 events that match $2"
}

expect_message() {
    # The launcher passes a message on later than the events around it are written.
    eventually grep -Eq "^resil: .*$1" "$work/err"
    (($(grep -Ec "^resil: .*$1" "$work/err") == 1)) || fail "expected one message that matches $1"
}

has_ticked_past() {
    (($(tail -qn1 "$work/ticks-0" 2>/dev/null) + 0 > $1))
}

# The job has run so many more iterations.
await_ticks() {
    eventually has_ticked_past $(($(tail -n1 "$work/ticks-0") + $1))
}

# start [FLAG]...: returns once it marks time. `arguments` may hold the program's.
start() {
    cd "$work" && rm -rf job gate events ticks-* marks-* && mkdir job && cd job
    resil run -n $ranks --events ../events "$@" ../patient ${arguments:+"$arguments"} \
        </dev/null >../out 2>../err &
    job=$!
    eventually has_ticked_past 12
}

# Prints the last process that has had the rank.
pid_of() {
    grep -E "\"(start|recovery|move|resume)\".*\"rank\":$1," "$work/events" | tail -n1 |
        sed -E 's/.*"pid":([0-9]+).*/\1/'
}

# status EXPRESSION: whether that holds in Python of the JSON, which is `job`.
status() {
    resil status --json | python3 -c "import json, sys
job = json.load(sys.stdin)
hosts = {host['name']: host for host in job['hosts']}
processes = [process for host in job['hosts'] for process in host['processes']]
sys.exit(not ($1))"
}

# The process of the first spare or successor.
pid_with_role() {
    resil status --json | grep -Eo "\"role\":\"$1\",[^}]*" | sed -n '1s/.*"pid"://p'
}

# Lets the job finish, and compares its output and files with the plain build's.
finish() {
    touch "$work/gate"
    wait "$job" || fail "resil run exited with $?"
    diff "$work/plain.out" <(sort "$work/out") >&2 || fail "the output differs"
    diff -r -x 'checkpoints' "$work/plain" "$work/job" >&2 || fail "the files differ"
    ! has_events '"(recovery|move|resume)".*"iteration":0[,}]' || fail "the job started over"
}

expect_no_repeats() {
    local rank
    for ((rank = 0; rank < ranks; rank++)); do
        awk '$1 != NR - 1 { exit 1 }' "$work/ticks-$rank" || fail "rank $rank repeated an iteration"
    done
}

# refuses PATTERN COMMAND...
refuses() {
    ! "${@:2}" 2>"$work/refusal" || fail "it should have failed: ${*:2}"
    grep -Eq "^resil: .*$1" "$work/refusal" || fail "unexpected message: $(cat "$work/refusal")"
}
