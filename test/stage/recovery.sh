# A staged job recovers, and neither a spare nor a relaunch reads its files again.
# RUN: bash %s %t
# shellcheck shell=bash source=test/stage/Inputs/common.sh
. "$(dirname "$0")/Inputs/common.sh"
prepare "$1"
seq 1000 >"$shared/input"
pair gcc "$inputs/summer.c" "$shared/summer"
mpirun -n 2 "$shared/summer.plain" "$shared/input" | sort >plain

# recovers EVENT FLAG...
recovers() {
    count_calls resil run -n 2 --stage "${staging[@]}" --stage-input "$shared/input" --every 10 \
        --kill 1@35 --events events "${@:2}" "$shared/summer" "$shared/input" >/dev/null
    diff plain <(sort out) >&2 || fail 'the result differs'
    grep -q '"kill"' events || fail 'no rank was killed'
    grep -q "\"$1\".*\"rank\":1,.*\"iteration\":[123]0" events ||
        fail "rank 1 did not go on from a checkpoint"
    # resil run, the first process, may look at the program's imports.
    local first
    read -r first _ <trace
    sed -i "/^$first .*openat(.*summer\"/d" trace
    for file in summer input; do
        (($(grep -Ec "(openat\(AT_FDCWD, |execve\()\"$shared/$file\"" trace) == 1)) ||
            fail "$file was not read just once"
    done
    has_no_cache || fail 'the cache is left'
}

recovers recovery --spares 1
recovers resume --dir "$shared/checkpoints"
