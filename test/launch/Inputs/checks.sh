#!/usr/bin/env bash
# What the tests of `resil run` share. They run in the directory that `scenario` gives them.

# build_steps RANKS STEPS: makes `steps`, its `input`, and the plain build's output, `expected`.
build_steps() {
    local source=$SOURCE_DIR/test/launch/Inputs/steps.c
    seq 1000 >input
    mpicc "$source" -o plain-steps
    resilcc "$source" -o steps
    # A launcher may mix the ranks' lines in their middle.
    mpirun -n "$1" sh -c "exec ./plain-steps $2 >expected.\$\$" <input
    cat expected.* >expected
}

# Each rank's lines in the order that it wrote them.
by_rank() {
    sort --stable --key 2,2n "$@"
}

is_expected() {
    diff <(by_rank expected) <(by_rank "$@")
}

# For launchers under which a relaunch repeats lines.
has_expected_result() {
    diff <(grep result expected | sort) <(grep -h result "$@" | sort)
}

# has_events NAME COUNT
has_events() {
    test "$(grep -c "\"event\":\"$1\"" events)" = "$2"
}

# Whether the last launch took up a checkpoint, as opposed to starting over.
has_resumed() {
    tac events | sed '/"event":"relaunch"/,$d' | grep '"event":"resume"'
}

# await COMMAND...
await() {
    local deadline=$((SECONDS + 30))
    until "$@" 9>/dev/null; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.05
    done 9>/dev/null
}

# has_passed STEP: whether `output` shows that step.
has_passed() {
    grep -qs "^rank 0 step $1 " output
}

has_filed() {
    grep -qs '"event":"file"' events
}

# ends_with STATUS PID
ends_with() {
    local status=0
    wait "$2" || status=$?
    test $status = "$1"
}

list_ranks() {
    find /proc/[0-9]*/exe -lname "$PWD/steps" 2>/dev/null | cut -d / -f 3 || true
}

has_no_ranks() {
    [[ -z $(list_ranks) ]]
}

# family PID: the process and all below it.
family() {
    local child children
    echo "$1"
    children=$(cat /proc/"$1"/task/*/children 2>/dev/null) || true
    for child in $children; do
        family "$child"
    done
}
