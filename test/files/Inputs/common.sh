# shellcheck shell=bash
# What the scenarios of this suite share. They run the job under a bare mpirun, so that nothing
# relaunches it, in the directory work/ and with checkpoints in ck/.
inputs=$(dirname "$0")/Inputs
top=$PWD ranks=2
export RESIL_DIR=$top/ck RESIL_EVERY=4 RESIL_EVENTS=$top/events

# Also leaves the plain build's results and files in expected/.
build_worker() {
    resilcc -O2 ${table:+"-DTABLE=$table"} "$inputs/worker.c" -o worker
    mpicc -O2 -w ${table:+"-DTABLE=$table"} "$inputs/worker.c" -o worker.plain
    mkdir -p expected work
    (cd expected && mpirun -n $ranks ../worker.plain </dev/null | sort >results)
}

# launch PROGRAM [ARGUMENT]...: leaves its results in $work, and errors and events here.
launch() {
    local status=0
    rm -f "$top/events"
    (cd "${work:-$top/work}" && timeout --foreground 60 mpirun -n $ranks "$top/$1" "${@:2}" \
        <"${input:-/dev/null}" 2>"$top/errors" | sort >results) || status=$?
    cat "$top/errors" >&2
    return $status
}

# die_at ITERATION PROGRAM [ARGUMENT]...: the kill of a rank takes the whole job down.
die_at() {
    RESIL_KILL=1@$1 launch "${@:2}" && return 1
    grep -q '"event":"kill"' "$top/events"
}

# refuses PATTERN PROGRAM [ARGUMENT]...: says so once, and changes no checkpoint and no output.
refuses() {
    local before
    before=$(fingerprint)
    launch "${@:2}" && return 1
    grep '^resil:' errors | tail -n 1 | grep -e "$1"
    test "$(grep -c -e "$1" errors)" = 1
    test "$(fingerprint)" = "$before"
}

fingerprint() {
    find ck work -type f ! -name 'resil-lock-*' ! -name results -exec md5sum {} + | sort
}

is_plain_result() {
    diff -r "$top/expected" "${work:-$top/work}"
}

# resumed_at ITERATION, which may be a pattern
resumed_at() {
    test "$(grep -cE "\"event\":\"resume\".*\"iteration\":$1}" "$top/events")" = $ranks
}

started_over() {
    grep -q '"event":"checkpoint".*"iteration":0,' "$top/events"
    not grep -q '"event":"resume"' "$top/events"
}

# await SECONDS COMMAND...
await() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline))
        sleep 0.02
    done
}

# flip FILE OFFSET: changes one bit.
flip() {
    python3 -c 'import sys
with open(sys.argv[1], "r+b") as file:
    file.seek(int(sys.argv[2]))
    byte = file.read(1)[0]
    file.seek(-1, 1)
    file.write(bytes([byte ^ 4]))' "$@"
}

build_neighbour() {
    resilcc "$inputs/neighbour.c" -o neighbour
    mpicc -w "$inputs/neighbour.c" -o neighbour.plain
    mkdir -p expected work
}

# run_neighbour [FLAG]...: under `resil run`, in work/.
run_neighbour() {
    (cd work && timeout --foreground 60 resil run -n $ranks "$@" ../neighbour </dev/null >results)
}
