#!/usr/bin/env bash
# Detection, a warning that requeues, and a job that is killed whole, under a real Slurm.
# shellcheck source=test/launch/Inputs/checks.sh
source "$(dirname "$0")/checks.sh"
build_steps 2 400
resilcc "$(dirname "$0")/where.c" -o where
# conda-forge's PMIx has no munge, which Slurm's offers first.
export PMIX_MCA_psec=native

srun -n 2 --mpi=pmix ./where </dev/null 2>errors
grep "^slurm: rank \([01]\) of 2, local \1, .* job '1.0' in '1', coordinator '10.0.0.1'" errors | count 2
salloc -n 2 mpirun ./where </dev/null 2>errors
grep "^prrte: rank [01] of 2, .* in '2', coordinator 'node0'" errors | count 2

is_over() {
    [[ -z $(squeue --noheader) ]]
}
is_requeued() {
    [[ $(squeue --noheader --format %t) == PD ]]
}

job=$(sbatch --parsable --ntasks 2 --output output --error errors \
    "$SOURCE_DIR/examples/slurm/requeue.sbatch" --events events sh -c 'exec ./steps 400 gate <input')
await has_passed 12
scancel --batch --signal USR1 "$job"
await is_requeued
grep '"event":"stop"' events
touch gate
await is_over
scontrol show job "$job" | grep -E 'JobState=COMPLETED|Restarts=1' | count 2
has_resumed
is_expected output

# With srun as the launcher, a rank's death is relaunched inside the job. Then the job is killed.
rm gate output events
submit() {
    RESIL_LAUNCHER=slurm sbatch --parsable --ntasks 2 --output output --error errors --wrap \
        "resil run -n 2 --mpirun-args --mpi=pmix --every 4 --dir saved --events events $* \
        ./steps 400 gate <input"
}
job=$(submit --kill 1@14)
await has_passed 18 # sooner than Slurm's KillWait would allow
has_events kill 1
has_events relaunch 1
has_resumed
scancel --full --signal KILL "$job"
await is_over
has_no_ranks
rm -rf .resil-record-*
touch gate
submit
await is_over
has_resumed
has_expected_result output
