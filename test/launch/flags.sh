#!/usr/bin/env bash
# Each launcher gets its own flags, and the user's.
# RUN: scenario --cc gcc %t %s

mkdir pals
for name in mpirun orterun mpiexec.hydra srun flux pals/mpiexec; do
    cat >$name <<'END'
#!/bin/sh
[ "$1" != getattr ] || exec echo 'n[1-3]'
echo "${0##*/} $* with ${RESIL_SPARES-no} spares in ${RESIL_DIR-nothing}" >>commands
END
    chmod +x $name
done
ln -s orterun linked
try() {
    RESIL_MPIRUN=./$1 not resil run -n 2 "${@:2}" plain </dev/null 2>>errors
}

try mpirun --spares 1 --dir 'my files'
# CHECK: mpirun --with-ft ulfm -n 3 --output tag:raw {{.*}} ./plain with 1 spares in [[DIR]]/my files
try mpirun --dir saved
# CHECK-NEXT: mpirun -n 2 --output tag:raw {{.*}}-x RESIL_DIR ./plain with no spares
try mpirun --recovery relaunch --spares 1
# CHECK-NEXT: mpirun -n 2 --output tag:raw {{.*}} with 0 spares in [[DIR]]/.resil-checkpoints-
try linked --spares 2 --mpirun-args '--bind-to none'
# CHECK-NEXT: linked --bind-to none -n 2 -x RESIL_RECORD {{.*}} -x RESIL_LOCAL_DIR {{.*}} sentinel ./plain with 0 spares
try mpiexec.hydra --recovery relaunch
# CHECK-NEXT: mpiexec.hydra -prepend-pattern [1,%r]<stdout>: -n 2 ./plain
try srun --mpirun-args --mpi=pmix
# CHECK-NEXT: srun --mpi=pmix --export=ALL --kill-on-bad-exit=1 -n 2 ./plain
try flux
# CHECK-NEXT: flux run -o exit-on-error -n 2 ./plain
PATH=$PWD:$PATH try flux --spare-hosts 1 --dir saved
# CHECK-NEXT: flux exec --noinput {{.*}}/resil sentinel
# CHECK-NEXT: flux run --requires=host:n1,n2 --nodes=2 -o exit-on-error -n 2 {{.*}} sentinel plain
PALS_HOSTLIST=a,b,c try pals/mpiexec --spare-hosts 1 --dir saved
# CHECK-NEXT: mpiexec --hosts a,b --ppn 1 --no-transfer --abort-on-failure -n 2 {{.*}} sentinel ./plain
RESIL_LAUNCHER=pmix try mpirun
# CHECK-NEXT: mpirun -n 2 ./plain with no spares in nothing
# A first launch that never reaches MPI_Init is not tried again.
# CHECK-NOT: {{.}}
FileCheck "$0" -DDIR="$PWD" <commands
grep 'so none are started' errors | count 4
grep 'which is removed at the end' errors | count 3
