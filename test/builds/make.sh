#!/usr/bin/env bash
# CC=resilcc under a parallel make, which then rebuilds only what has changed.
# RUN: scenario %t %s

cp "$SOURCE_DIR"/examples/particles/* .
make
mv particles plain
make clean
make -j4 CC=resilcc
same-result plain particles

make --question CC=resilcc
touch --date '1 minute' list.h
make --dry-run CC=resilcc | grep 'resilcc.* list.c'
