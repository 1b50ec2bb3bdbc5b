#!/usr/bin/env bash
# A checkpoint of each format that has been released resumes with today's runtime.
# REQUIRES: x86_64
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"

# resumes SAMPLE PROGRAM: a sample's deck is also its standard input.
resumes() {
    local input=/dev/null
    mpicc -w "$inputs/$2.c" -o "$2.plain"
    resilcc "$inputs/$2.c" -o "$2"
    rm -rf expected work
    mkdir expected
    cp -r "$inputs/$1" work
    if [[ -e work/deck ]]; then
        input=$top/work/deck
        cp "$input" expected
    fi
    work=$top/expected launch "$2.plain"
    RESIL_DIR=ck RESIL_RECONFIGURE=1 launch "$2" && return 1
    grep 'an earlier Resil began the job' errors
    RESIL_DIR=ck launch "$2"
    resumed_at 12
    diff -r -x ck expected work
}

resumes format-1 sample
resumes format-1-streams streams
