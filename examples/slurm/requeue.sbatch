#!/bin/bash
# Runs a program across as many time limits as it needs.
#
#     sbatch --ntasks 64 --time 12:00:00 requeue.sbatch ./app input
#
# The warning must leave time for one iteration and one checkpoint.
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append

# A requeued job keeps its number, so it finds its checkpoints.
resil run -n "$SLURM_NTASKS" --dir "checkpoints-$SLURM_JOB_ID" "$@" &
run=$!

# The warning comes to this shell alone, and cuts `wait` short.
trap 'was_warned=true; kill -USR1 $run' USR1
was_warned=true
while $was_warned; do
    was_warned=false
    wait $run
    status=$?
done

# 75: stopped at a checkpoint. scancel's SIGTERM ends this shell first, so that is not requeued.
# The number of an array's last task is also that of the whole array, so a task is named by index.
if ((status == 75)) && [[ -v SLURM_ARRAY_TASK_ID ]]; then
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
elif ((status == 75)); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
