#!/usr/bin/env bash
# The example, built by its Makefile, at each level and under `resil verify`.
# RUN: rm -rf %t && mkdir %t && cd %t && with-cuda bash %s
set -euxo pipefail
cp "$SOURCE_DIR"/examples/wave-cuda/{Makefile,wave.cu} .
make CXX=resilcxx
cuda-build --only "plain kernels" wave wave.cu -O2

same-result -n 2 --recovery local wave.plain wave 200 20
same-result -n 2 --plain-has-run wave.plain wave 200 20
resume -n 2 wave.plain wave 200 20
# nvcc's exit handler is no work of the program's, so this death loses nothing.
resil run -n 2 --spares 1 --kill-at 1@exit --events late.events ./wave 200 20 | diff wave.plain.out -
grep -q '"event":"kill"' late.events
resil verify -n 2 ./wave 64 12 2>&1 | tee verdict
grep -q verified verdict
