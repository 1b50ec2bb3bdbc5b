#!/usr/bin/env bash
# Of a static array of 512 MB, only what has been written is saved, and a rollback clears the rest.
# RUN: scenario --cc gcc %t %s

mpicc -O2 -DFIXED_MEGABYTES=512 "$SOURCE_DIR/test/memory/Inputs/arrays.c" -o plain
resilcc -O2 -DFIXED_MEGABYTES=512 "$SOURCE_DIR/test/memory/Inputs/arrays.c" -o arrays
SHOW_PEAK=1 same-result -n 2 --kill 1@7 --kill 0@14 plain arrays 1 3 touch
grep '"checkpoint".*"iteration":12,"bytes":[45][0-9]\{6\},' arrays.events
test "$(grep -c '^peak [0-9][0-9]$' arrays.out)" = 2

resil run -n 1 --dir checkpoints --every 8 ./arrays 1 3 touch
resil inspect checkpoints 'fixed[776:1]' 'fixed[9000000]' | grep -c '= *\[\?0\]\?$' | grep -x 2
resil inspect checkpoints --export fixed.npy 'fixed[0:2000000]'
