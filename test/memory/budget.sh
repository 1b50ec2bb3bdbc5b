#!/usr/bin/env bash
# Each budget gets the best protection that fits, and no process takes more.
# RUN: scenario --cc gcc %t %s

mpicc -O2 "$SOURCE_DIR/test/memory/Inputs/arrays.c" -o plain
resilcc -O2 "$SOURCE_DIR/test/memory/Inputs/arrays.c" -o arrays

export SHOW_PEAK=1
peak() {
    awk '$1 == "peak" && $2 > most { most = $2 } END { print most }' "$1"
}

# fits MEGABYTES CHOICES FLAG...
fits() {
    RESIL_RETRIES=0 RESIL_MEMORY=$1M same-result "${@:3}"
    test "$(sed -n 's/.*"choice":"\(.*\)".*/\1/p' arrays.events | uniq | paste -sd ,)" = "$2"
    # The runtime itself and MPI's fault tolerance take some 10 MB.
    test $(($(peak arrays.out) - $(peak plain.out))) -le $(($1 + 10))
}

fits 140 'partner copies in memory' -n 2 plain arrays 24 0
fits 100 'lean partner copies in memory' -n 2 --recovery local plain arrays 24 0
grep -c 'with 105 MB of memory for each rank, checkpoints are kept as lean' arrays.err | grep -x 1
fits 56 'parity in memory' -n 4 plain arrays 24 0
fits 16 'lean partner copies on disk' -n 2 plain arrays 48 0
fits 16 'lean partner copies on disk' -n 2 --recovery local --kill 0@10 plain arrays 48 0

# The state grows.
fits 64 'partner copies in memory,lean partner copies on disk' -n 2 plain arrays 8 24
fits 56 'partner copies in memory,parity in memory' -n 4 --kill 1@10 --kill 2@13 plain arrays 8 16

# The third checkpoint changes to parity, and a death meets each step of that.
for step in save send transfer commit; do
    resil run -n 4 --spares 2 --retries 0 --recovery global --every 4 --memory 56M --kill 2@13 \
        --kill-at "1@$step:3" --events events ./arrays 8 16 >out
    diff <(grep result plain.out | sort) <(grep result out | sort)
    test "$(grep -c '"role":"replacement"' events)" = 2
    not grep '"recovery".*"iteration":0,' events
done

# A resume reads the image to disk too.
mpirun -n 2 ./plain 48 0 >plain.out
resil run -n 2 --dir checkpoints --every 4 --memory 16M --kill 1@10 --events events \
    ./arrays 48 0 >out
diff <(grep result plain.out | sort) <(grep result out | sort)
grep '"event":"resume".*"iteration":[48]' events
test $(($(peak out) - $(peak plain.out))) -le 26

# Files in the node's memory that outgrow the budget give way to the shared directory.
in_memory=$(mktemp -d -p /dev/shm)
trap 'rm -r "$in_memory"' EXIT
resil run -n 2 --dir shared --local-dir "$in_memory" --flush-every 100 --memory 16M --every 4 \
    --kill 1@14 --events outgrown.events ./arrays 17 7 >outgrown.out
diff <(mpirun -n 2 ./plain 17 7 | grep result | sort) <(grep result outgrown.out | sort)
grep -E '"resume".*"tier":"shared".*"iteration":(8|12)' outgrown.events
not grep '"tier":"local"' outgrown.events
