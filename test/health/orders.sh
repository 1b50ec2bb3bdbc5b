# `resil status`, `checkpoint` and `add-spares`.
# RUN: bash %s %t
# shellcheck shell=bash source=test/health/Inputs/steer.sh disable=SC2016
. "$(dirname "$0")/Inputs/steer.sh"
prepare "$1"

refuses 'no job of `resil run` is running in \.' resil status
refuses 'give a number of spares' resil add-spares 0
refuses 'one --rank or one --host' resil evacuate
refuses "unknown argument '--jsno'" resil status --jsno
refuses 'needs a way out of trouble' resil run -n 2 --freeze-limit 1s ./patient
refuses "ecc-limits: bad value '9,3'" resil run -n 2 --spares 1 --ecc-limits 9,3 ./patient

start --spares 1 --every 100000 --dir checkpoints
eventually status 'job["iteration"] > 12 and job["file"] == 1'
status 'job["ranks"] == 3 and job["spares"] == 1 and job["checkpoint_iteration"] == 0'
status "[p['pid'] for p in processes if p.get('rank') == 2] == [$(pid_of 2)]"
(cd / && resil status --dir "$work/job/checkpoints") | grep -E "^$(hostname) +0-2 +1 +good$"
resil status --watch --json >../watched &
watcher=$!

# Only the owner can read the job's files, or write an order.
[[ -z $(find .resil-record-* -perm /077) ]]

resil checkpoint | grep -E '^checkpoint 2, of iteration [0-9]+, is in the files$'
test -d checkpoints/checkpoint-000002

# It survives more failures than it had spares, with no failed launch. Both added spares die too.
kill -KILL "$(pid_of 1)"
await '"recovery".*"replacement"'
resil add-spares 3 | grep -x 'the job goes on with 3 spares'
kill -KILL "$(pid_with_role spare)"
kill -KILL "$(pid_of 2)"
await '"recovery".*"replacement"' 2
kill -KILL "$(pid_of 2)"
await '"recovery".*"replacement"' 3
eventually status 'job["spares"] == 0 and sum(p["role"] == "dead" for p in processes) == 3'
expect_events 1 '"relaunch"'

resil checkpoint --stop
status=0 && wait "$job" || status=$?
((status == 75)) || fail "a stopped job exited with $status"
wait $watcher
(($(wc -l <../watched) > 1))
resil run -n 3 --dir checkpoints --events ../events ../patient </dev/null >>../out 2>../err &
job=$!
await '"resume"' 3
finish

# Used spares are replaced with no order, and with no work lost.
start --spares 1 --refill-spares --every 5
for failure in 1 2; do
    kill -KILL "$(pid_of $failure)"
    await '"resume"' $((3 * failure))
done
finish
expect_events 2 '"failure"'
expect_events 2 '"relaunch".*more spares were asked for'

# The launcher has no slot for another spare.
start --spares 1 --every 100000 --dir checkpoints \
    --mpirun-args '--host localhost:4 --map-by slot:nooversubscribe --bind-to none'
refuses 'goes on with 1 spares, not 3' resil add-spares 2
finish
expect_no_repeats

start --spares 1 --retries 0
refuses 'start it with --dir or --refill-spares' resil add-spares 1
refuses 'no --dir to resume from' resil checkpoint --stop
resil checkpoint | grep 'is in memory'
finish
