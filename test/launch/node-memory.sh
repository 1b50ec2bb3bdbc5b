#!/usr/bin/env bash
# Where spares cannot be had, checkpoints go to node memory, which is private and always freed.
# REQUIRES: hosts
# RUN: hosts 1 scenario --cc gcc %t %s
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/Inputs/checks.sh"
build_steps 2 400

# start FLAG...
start() {
    rm -f output events
    resil run -n 2 --spares 1 --no-mpi-fixes --every 4 --events events "$@" ./steps 400 gate \
        <input >output 2>errors &
    job=$!
    await has_passed 18
}

has_no_memory() {
    ! compgen -G '/dev/shm/resil-memory-*'
}

mkdir /dev/shm/resil-memory-{abandoned,held}
touch -d '1 hour ago' /dev/shm/resil-memory-*
exec 8</dev/shm/resil-memory-held
flock --shared 8
start --kill 1@14 8<&-
test ! -e /dev/shm/resil-memory-abandoned
rmdir /dev/shm/resil-memory-held
test "$(stat --format %a /dev/shm/resil-memory-*)" = 700
has_resumed | grep '"tier":"local"' | count 2
grep "relaunched from its hosts' memory" errors
touch gate
ends_with 0 $job
is_expected output
has_no_memory

rm gate
for victims in 'TERM echo' 'KILL echo' 'KILL family'; do
    signal=${victims% *}
    start
    # Some die of their parent's death before the signal gets to them.
    ${victims#* } $job | xargs kill -"$signal" || true
    ends_with $((128 + $(kill -l "$signal"))) $job
    await has_no_memory
    await has_no_ranks
    rm -rf .resil-* "$TMPDIR"/resil-*
done

# When the memory is full, every checkpoint goes to the shared directory.
mount -t tmpfs -o size=256k tmpfs /dev/shm
OMPI_MCA_btl=self,tcp start --kill 1@17
await has_resumed
has_resumed | grep -E '"tier":"shared".*"iteration":1[26]}' | count 2
touch gate
ends_with 0 $job
is_expected output
