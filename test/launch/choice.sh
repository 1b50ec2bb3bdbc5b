#!/usr/bin/env bash
# Which recovery a job gets, on which hosts, and what it is told.
# REQUIRES: hosts
# RUN: hosts 1 scenario --cc gcc %t %s

cat >mpirun <<'END'
#!/bin/sh
echo "$*" >command
printf 'a notice\n\0' >&2
END
chmod +x mpirun
export RESIL_MPIRUN=./mpirun RESIL_QUIET=0
two=(--mpirun-args '--host host0:2,host1:2')
try() {
    rm -f command
    not resil run -n 2 "$@" plain </dev/null 2>errors
}
has_ulfm() {
    grep -e '--with-ft ulfm -n 3' command && grep 'has 1 spare and its MPI has ULFM' errors
}
# is_relaunched CAUSE
is_relaunched() {
    not grep -e --with-ft command && grep "$1.*is relaunched from its hosts' memory" errors
}

unset OMPI_MCA_pml
try --spares 1 "${two[@]}"
has_ulfm
grep -x 'a notice' errors
not grep -aP '\x00' errors
OMPI_MCA_pml=ucx try --spares 1
is_relaunched "asks for 'ucx'"
OMPI_MCA_pml=ob1 try --spares 1 --mpirun-args '--mca pml ^ob1'
is_relaunched "asks for '^ob1'"
OMPI_MCA_pml=^ucx try --spares 1
has_ulfm
OMPI_MCA_pml=ucx try --spares 1 --recovery global
grep "global cannot be had: .*'ucx'" errors

mount -t tmpfs tmpfs /sys/class
mkdir -p /sys/class/infiniband/mlx5_0
try --spares 1 "${two[@]}"
is_relaunched 'using mlx5_0'
try "${two[@]}"
not grep -e --with-ft command
try --spares 1
has_ulfm
try --spares 1 --recovery global "${two[@]}"
has_ulfm
OMPI_MCA_pml=ob1 try --spares 1 "${two[@]}"
has_ulfm

try --spare-hosts 1 "${two[@]}"
grep 'needs two more hosts for the ranks, and the job has 2' errors
try --spare-hosts 1 --mpirun-args '--host a,b,c --map-by node'
grep 'places the processes itself' errors
try --spare-hosts 1 -n 3 --mpirun-args '--host a,b,c:4'
grep 'too few slots for 3 ranks' errors
try --spare-hosts 1 -n 4 --mpirun-args '--host a:2,b:2,c'
grep 'too few slots for 2 spares' errors
test ! -e command

# A task of a job array requeues itself alone.
mkdir fakes
printf '#!/bin/sh\nexit 75\n' >fakes/resil
printf '#!/bin/sh\necho "$*" >command\n' >fakes/scontrol
chmod +x fakes/*
PATH=$PWD/fakes:$PATH SLURM_JOB_ID=7 SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=3 \
    not bash "$SOURCE_DIR/examples/slurm/requeue.sbatch"
grep -x 'requeue 7_3' command
