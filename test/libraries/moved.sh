#!/usr/bin/env bash
# A library that holds state must be the same build at the same address, or the job is refused before
# anything is changed. One that holds none may move, and the program may be rebuilt.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/../files/Inputs/common.sh"

build_library() {
    mpicc -O1 -fPIC -shared "$inputs/stateful.c" -lm -o libstateful.so "$@"
}

build() {
    "$1" -O1 -w "$inputs/caller.c" -L. -Wl,-rpath,"$top" -lstateful -o "$2" "${@:3}"
}

# stop_with ARGUMENT...
stop_with() {
    rm -rf ck work expected
    mkdir work expected
    work=$top/expected launch caller.plain "$@"
    die_at 14 caller "$@"
}

goes_on_with() {
    launch caller "$@"
    resumed_at '[1-9][0-9]*'
    is_plain_result
}

build_library
build mpicc caller.plain
build resilcc caller

stop_with 0 11
(ulimit -s 1000000 && refuses ': at 0x.* then, and at 0x.* now.*ulimit -s' caller 0 11)
cp libstateful.so first.so
build_library -O2
refuses 'libstateful.so: another build' caller 0 11
mv first.so libstateful.so
PADDING=$(printf '%5000s' x) goes_on_with 0 11

stop_with 2 4
build resilcc caller -DPADDING
goes_on_with 2 4

stop_with 0 1 callback
build resilcc caller
refuses "caller: another build.*callbacks" caller 0 1 callback

# A spare that lies otherwise is refused at the first checkpoint.
unset RESIL_DIR
cat >launcher <<'END'
#!/bin/sh
[ "$OMPI_COMM_WORLD_RANK" != 2 ] || ulimit -s 1000000
exec "$@"
END
chmod +x launcher
not resil run -n 2 --spares 1 ./launcher ./caller 0 1 2>errors
grep 'libstateful.so.*a spare has its libraries or its stack at other addresses' errors

# A program with no such memory resumes anywhere.
resilcc "$inputs/../../files/Inputs/worker.c" -o worker
mpicc -w "$inputs/../../files/Inputs/worker.c" -o worker.plain
export RESIL_DIR=$top/ck
rm -rf ck work expected
mkdir work expected
work=$top/expected launch worker.plain
die_at 10 worker
ln -s "$(type -P random-addresses)" random-addresses
(ulimit -s 1000000 && launch random-addresses ../worker)
resumed_at '[1-9][0-9]*'
is_plain_result
