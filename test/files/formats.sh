#!/usr/bin/env bash
# A checkpoint of each format that has been released resumes with today's runtime.
# REQUIRES: x86_64
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
mpicc -w "$inputs/sample.c" -o sample.plain
resilcc "$inputs/sample.c" -o sample
mkdir expected
work=$top/expected launch sample.plain

for sample in "$inputs"/format-*; do
    rm -rf work
    cp -r "$sample" work
    RESIL_DIR=ck launch sample
    resumed_at 12
    diff -r -x ck expected work
done
