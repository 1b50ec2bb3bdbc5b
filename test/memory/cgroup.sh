#!/usr/bin/env bash
# Jobs that fill four fifths of their cgroup recover, and the kernel kills nothing.
# REQUIRES: memory-cgroup
# RUN: scenario --cc gcc %t %s

mpicc -O2 "$SOURCE_DIR/test/memory/Inputs/arrays.c" -o plain
resilcc -O2 "$SOURCE_DIR/test/memory/Inputs/arrays.c" -o arrays
export RESIL_RETRIES=0

with-memory-limit 400M same-result -n 2 --every 8 plain arrays 150 0
grep 'checkpoints are kept as lean partner copies on disk' arrays.err

# The images fit at first, and must make way.
with-memory-limit 400M same-result -n 2 plain arrays 24 126
grep -m 1 '"event":"memory"' arrays.events | grep 'in memory'

with-memory-limit 400M resil run -n 2 --dir checkpoints --every 8 --kill 1@15 --retries 1 \
    --events events ./arrays 24 126 >out
diff <(grep result plain.out | sort) <(grep result out | sort)
grep '"event":"relaunch"' events

# It touches its arrays late.
mpicc -O2 -DFIXED_MEGABYTES=127 "$SOURCE_DIR/test/memory/Inputs/arrays.c" -o plain
resilcc -O2 -DFIXED_MEGABYTES=127 "$SOURCE_DIR/test/memory/Inputs/arrays.c" -o arrays
with-memory-limit 400M same-result -n 2 plain arrays 24 126 touch
