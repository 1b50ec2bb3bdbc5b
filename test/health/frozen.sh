# Processes that stop answering.
# RUN: bash %s %t
# shellcheck shell=bash source=test/health/Inputs/steer.sh
. "$(dirname "$0")/Inputs/steer.sh"
prepare "$1"

# A rank that only computes is left alone, and so is a job that is suspended as a whole.
start --spares 2 --every 7 --freeze-limit 2s
touch ../long-step
sleep 4
rm ../long-step
mapfile -t all < <(resil status --json | grep -Eo '"pid":[0-9]+' | cut -d: -f2)
kill -STOP "${all[@]}"
sleep 4
kill -CONT "${all[@]}"
await_ticks 200
expect_events 0 '"fence"|"recovery"'

# A frozen rank is gone before it is replaced, so it cannot wake. A frozen spare would stall a repair.
frozen=$(pid_of 1)
kill -STOP "$frozen"
await '"recovery".*"replacement"'
[[ $(ps -o stat= -p "$frozen" || true) != [RST]* ]]
kill -CONT "$frozen" 2>/dev/null || true
expect_events 1 "\"fence\".*\"frozen\":$frozen}"
kill -STOP "$(pid_with_role spare)"
finish
expect_events 2 '"fence"'

# With no spare, the job is relaunched.
start --dir checkpoints --every 7 --freeze-limit 2s
await '"file"' 2
kill -STOP "$(pid_of 0)"
await '"resume"' 3
finish
expect_events 1 '"fence"'
