# `resil evacuate` on one host, and failures at each step of a move.
# RUN: bash %s %t
# shellcheck shell=bash source=test/health/Inputs/steer.sh
. "$(dirname "$0")/Inputs/steer.sh"
prepare "$1"

# The job goes on while the spare runs set-up, and the switch sends a small part of the first copy.
start --spares 2 --every 100000
old=$(pid_of 1)
touch ../slow-set-up
resil evacuate --rank 1 >../said &
await '"understudy"'
await_ticks 20
status 'any(p["role"] == "understudy" and p["rank"] == 1 for p in processes)'
rm ../slow-set-up
wait $!
grep -x '1 rank has moved' ../said
[[ $(pid_of 1) != "$old" ]]
eventually test ! -e "/proc/$old"
resil evacuate --rank 0
refuses '1 of 1 ranks have not moved, since no healthy spare' resil evacuate --rank 2
refuses 'no rank 3; its ranks are 0 to 2' resil evacuate --rank 3
refuses "no process on 'nowhere'" resil evacuate --host nowhere
finish
expect_no_repeats
expect_events 6 '"move"'
expect_events 0 '"recovery"'
awk -F '"sent":' '/"understudy"/ { first = $2 + 0 } /"switch"/ && $2 * 2 > first { exit 1 }' ../events

# What the moved rank holds for others serves a later failure, with partners and with parity.
for flags in '--recovery global' '--recovery local' '--parity 3 --recovery global'; do
    # shellcheck disable=SC2086
    start --spares 2 --every 100000 $flags
    resil evacuate --rank 2
    kill -KILL "$(pid_of 1)"
    await '"recovery".*"replacement"'
    finish
done

# The rank dies before its successor is ready, and that takes over all the same.
start --spares 1 --every 7 --kill-at 1@switch
resil evacuate --rank 1 || true
await '"recovery".*"replacement"'
finish
expect_events 1 '"kill".*"switch"'

# Another rank dies meanwhile, and the move goes on after the repair.
start --spares 2 --every 7 --recovery global
touch ../slow-set-up
resil evacuate --rank 1 &
await '"understudy"'
kill -KILL "$(pid_of 0)"
rm ../slow-set-up
wait $!
await '"move"' 3
finish
expect_events 3 '"recovery"'

# The successor dies, or its set-up fails. The rank stays.
for step in clone ready; do
    start --spares 1 --every 7 --kill-at 3@$step
    refuses 'a spare has failed' resil evacuate --rank 1
    finish
    expect_no_repeats
    expect_message 'rank 1 stays'
done
start --spares 1 --every 7
touch ../other-set-up
refuses 'a spare has failed' resil evacuate --rank 1
rm ../other-set-up
finish
expect_message 'cannot take rank 1, and ends: .*set-up'

# The job ends while a spare prepares.
start --spares 1 --every 7
touch ../slow-set-up
refuses 'timeout has passed' resil evacuate --rank 1 --timeout 2s
await '"understudy"'
touch ../gate
eventually grep -q 'result 1 is' ../out
rm ../slow-set-up
finish
expect_events 0 '"move"'
