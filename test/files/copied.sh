#!/usr/bin/env bash
# A job that resumes in a copy of its directory leaves the original alone, whatever paths it kept.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/strangers.sh
source "$(dirname "$0")/Inputs/strangers.sh"
export RESIL_DIR=checkpoints
prepare deck forcing full-path written table history
interrupt

for flag in -a -r; do
    rm -rf copy
    cp $flag work copy
    work=$top/copy goes_on -x checkpoints
    diff -r left/work work
done
goes_on -x checkpoints
