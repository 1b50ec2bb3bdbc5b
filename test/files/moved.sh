#!/usr/bin/env bash
# A job resumes with its checkpoints moved, and with its whole directory moved or copied.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
build_worker

die_at 9 worker
mv ck $'caf\xe9 ck'
RESIL_DIR=$top/$'caf\xe9 ck' launch worker
resumed_at '[48]'
is_plain_result

# The copy goes on by itself, and leaves the original alone.
rm -r work/*
export RESIL_DIR=inner
die_at 13 worker
cp -a work 'a copy'
cp -a work before
work="$top/a copy" launch worker
resumed_at '(8|12)'
diff -r before work
diff -r -x inner expected 'a copy'

# Started from elsewhere, it goes on with the files that it has.
mkdir elsewhere
RESIL_DIR=$top/work/inner work=$top/elsewhere launch worker
grep "the job was started in $top/work" errors
mv elsewhere/results work
rmdir elsewhere
diff -r -x inner expected work

# MPI-IO's files come along too.
resilcc "$SOURCE_DIR/test/recover/mpi-io.c" -o io
mpicc -w "$SOURCE_DIR/test/recover/mpi-io.c" -o io.plain
rm -r work/* expected/*
work=$top/expected launch io.plain
die_at 13 io
mv work moved
work=$top/moved launch io
resumed_at '(8|12)'
diff -r -x inner expected moved
