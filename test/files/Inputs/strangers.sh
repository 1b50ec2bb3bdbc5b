# shellcheck shell=bash
# What the scenarios share in which someone else changes the files of a job of file_user.c.
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
# Most of so short a job's time would go to finding devices.
export HWLOC_COMPONENTS=-linuxio,-pci,-opencl,-gl,-cuda,-nvml,-rsmi,-levelzero,-x86
export HWLOC_PLUGINS_PATH=/nonexistent PMIX_MCA_gds=hash
mark="a line that is not the job's own"

# prepare USE...: the program's arguments. Leaves its inputs in given/, and its results in expected/.
prepare() {
    uses=("$@")
    [[ -e app ]] || resilcc "$inputs/file_user.c" -o app
    [[ -e app.plain ]] || mpicc -w "$inputs/file_user.c" -o app.plain
    rm -rf expected
    mkdir -p given
    printf '%-31d\n' {1..40} | tee given/{deck.in,forcing.in,table.dat,control.txt} >given/stdin.in
    cp -a given expected
    work=$top/expected launch app.plain "${uses[@]}"
}

anew() {
    rm -rf ck work
    cp -a given work
}

# Kills a job three steps after its checkpoint at 12. Each `again` brings back what it left.
interrupt() {
    anew
    die_at 15 app "${uses[@]}"
    rm -rf left
    mkdir left
    cp -a work left
    [[ ! -d ck ]] || cp -a ck left
}

again() {
    rm -rf ck work
    cp -a left/* .
}

# goes_on [ARGUMENT OF DIFF]...: with the plain build's results.
goes_on() {
    launch app "${uses[@]}"
    resumed_at '(8|12)'
    diff -r "$@" expected "${work:-work}"
}

# try_resume NAME: sets `status`. A refusal names the file and changes nothing.
try_resume() {
    local before
    before=$(fingerprint)
    status=0
    launch app "${uses[@]}" || status=$?
    if ((status)); then
        grep "^resil:.*$1" errors
        test "$(fingerprint)" = "$before"
    else
        resumed_at '(0|4|8|12)'
    fi
}

# is_refused NAME
is_refused() {
    try_resume "$1"
    ((status))
}

# has_mark NAME: in its place, or in a copy that Resil has pointed out.
has_mark() {
    grep -F "$mark" "work/$1" && return
    grep -rF "$mark" ck/resil-kept
    grep resil-kept errors
}

# meanwhile COMMAND...: runs it in step 14 of a job whose rank 0 is then replaced. Sets `status`.
meanwhile() {
    anew
    rm -f gate events
    : >errors
    (cd work && PAUSE_AT=14 GATE=$top/gate timeout --foreground 60 \
        resil run -n 2 --spares 1 --retries 0 --kill 0@15 ../app "${uses[@]}" \
        </dev/null >results 2>../errors) &
    local job=$!
    await 30 grep -q pausing errors
    "$@"
    touch gate
    status=0
    wait $job || status=$?
    grep -v pausing errors >&2 || true
    grep -q '"event":"kill"' events
}

append_mark() {
    echo "$mark" >>"work/$1"
}

# edit NAME OFFSET: keeps the size.
edit() {
    echo -n "$mark" | dd of="work/$1" bs=1 seek="$2" conv=notrunc status=none
}
