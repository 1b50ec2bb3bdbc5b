#!/usr/bin/env bash
# A host whose processes are all killed is left out. One that only loses ranks is not.
# shellcheck source=test/launch/Inputs/cluster.sh
source "$(dirname "$0")/cluster.sh"

# Only the first checkpoint is flushed, so the lost host's part must come from its copy on another.
# The spare is given up, and then the ranks still outnumber the slots.
printf 'host0 slots=2\r\n# a comment\r\nhost1 slots=2\r\nhost2 slots=1\r\n' >'my hosts'
start --spares 1 --local-dir local --flush-every 1000 --mpirun-args '--hostfile "my hosts"' 2>errors
test -d local/resil-*/host1
grep '"tier":"shared"' events | not grep -v '"iteration":0,'
processes_of host1 | xargs kill -KILL
rm -r local/resil-*/host1
goes_on_without host1
has_resumed | not grep '"iteration":0}'
grep '^resil: the hosts that are left have room for 0 of the 1 spares' errors
grep '^resil: the hosts that are left have 3 slots for 4 ranks' errors

start --mpirun-args '--host host0:2,host1:1,host2:1'
ranks_of host1 | xargs kill -KILL
await has_ranks_again
ranks_of host1 | count 1
has_events host-lost 0

# The warning reaches the daemons on the other hosts too.
await has_passed 24
{ processes_of host1 && processes_of host2 && family $job; } | sort -u | xargs kill -TERM
ends_with 75 $job
grep '"event":"stop"' events
resil run -n 4 --every 4 --dir saved --events events ./steps 400 gate <input >>output &
job=$!
ends_well
has_resumed

# Only the daemon dies, but no other can be started there.
cat >agent <<'END'
#!/bin/sh
test ! -e "${0%/*}/$1.refuses" && exec on-host "$@"
END
chmod +x agent
PRTE_MCA_plm_ssh_agent=$PWD/agent start --mpirun-args '--host host0:2,host1:1,host2:1' 2>errors
touch host2.refuses
ps -o ppid= -p "$(ranks_of host2)" | xargs kill -KILL
ends_well
grep '^resil: host host2 is down: no process can be started on it' errors
has_events relaunch 2
has_resumed
