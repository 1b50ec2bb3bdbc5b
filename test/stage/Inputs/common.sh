# shellcheck shell=bash
# What the tests in this folder share.
set -euo pipefail
inputs=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

fail() {
    echo "$1" >&2
    tail -n 20 "$work/err" >&2 || true
    exit 1
}

# prepare DIRECTORY: leaves the shell in `$work`, beside the shared directory and the caches.
prepare() {
    work=$(realpath -m "$1")
    rm -rf "$work"
    shared="$work/shared files"
    mkdir -p "$shared" "$work/cache"
    cd "$work"
    staging=(--stage-shared "$shared" --stage-cache "$work/cache")
}

# library FILE NAME [GCC_ARGUMENT]...: its function NAME returns the text of FILE.
library() {
    mkdir -p "$(dirname "$1")"
    gcc -shared -fPIC -o "$1" -DNAME="$2" -DTEXT="\"$1\"" "$inputs/library.c" "${@:3}"
}

# stage [FLAG]... -- COMMAND...
stage() {
    resil stage "${staging[@]}" "$@" 2>"$work/err" || fail "resil stage exited with $?"
}

# eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + ${STAGE_SECONDS:-60}))
    until "$@"; do
        ((SECONDS < deadline)) || fail "it never came true that: $*"
        sleep 0.05
    done
}

has_no_cache() {
    [[ -z $(ls -A "$work/cache") ]]
}

expect_no_warning() {
    ! grep -q '^resil: ' "$work/err" || fail 'expected no warning'
}

# expect_warning PATTERN: that one and no other.
expect_warning() {
    (($(grep -c '^resil: ' "$work/err") == 1)) || fail 'expected one warning'
    grep -Eq "^resil: staging: .*$1" "$work/err" || fail "expected a warning of: $1"
}

# count_calls COMMAND...: prints how many calls of all its processes name a shared file.
count_calls() {
    strace --follow-forks --seccomp-bpf --trace=%file --quiet=all --output="$work/trace" "$@" \
        >"$work/out" 2>"$work/err" || fail "it failed: $*"
    grep -Ec "^[0-9]+ +[a-z0-9_]+\(([^\"]*, )?\"$shared" "$work/trace"
}

# Makes `$loader`, and 20 libraries for it in the second of two directories.
build_loader() {
    library "$shared/b/lib0.so" plugin
    for index in {1..19}; do
        cp "$shared/b/lib0.so" "$shared/b/lib$index.so"
    done
    mkdir "$shared/a"
    ln -s lib0.so "$shared/b/libalias.so"
    loader=$shared/loader
    gcc "$inputs/loader.c" -o "$loader" -Wl,-rpath,"$shared/a:\$ORIGIN/b"
    "$loader" 20 >plain
}

# expect_output PROCESSES
expect_output() {
    [[ $(uniq -c out) == "$(printf '%7d %s' "$1" "$(<plain)")" ]] || fail "it printed $(<out)"
}
