#!/usr/bin/env bash
# Hosts are lost, and the running job goes on. chaos/hosts.test has single losses.
# shellcheck source=test/launch/Inputs/cluster.sh
source "$(dirname "$0")/cluster.sh"

# has_replaced COUNT: and a checkpoint has followed.
has_replaced() {
    test "$(grep -c '"role":"replacement"' events)" = "$1" &&
        tac events | sed '/"event":"recovery"/,$d' | grep -q '"event":"checkpoint"'
}

# A rank dies, and then its host. After that only the daemon of another host dies.
export LD_PRELOAD=libdl.so.2
start --spare-hosts 2 --mpirun-args '--host host0:2,host1:2,host2:2,host3:2,host4:2'
unset LD_PRELOAD
for rank in $(list_ranks); do
    not grep -aqE 'RESIL_PRRTE|LD_PRELOAD=[^l]' "/proc/$rank/environ"
    not grep -q libresil-prrte "/proc/$rank/maps"
done
grep -aq LD_PRELOAD=libdl.so.2 "/proc/$(ranks_of host0 | head -n 1)/environ"
grep '"event":"start"' events | not grep 'host[34]'
kill -KILL "$(ranks_of host1)"
await has_replaced 1
crash-host host1
await has_events host-lost 1
ps -o ppid= -p "$(ranks_of host2)" | xargs kill -KILL
await has_replaced 2
ends_well
has_events host-lost 1
has_events relaunch 0

# With no --dir, a loss that the spares cannot make up for still ends in a relaunch.
rm gate events output
resil run -n 4 --spares 1 --every 4 --events events --mpirun-args '--host host0:2,host2:2,host3:1' \
    ./steps 400 gate <input >output 2>errors &
job=$!
await has_passed 14
crash-host host2
goes_on_without host2

# A number of processes for each host is raised.
start --mpirun-args '--host host0:2,host4:2 --map-by ppr:2:node' 2>errors
crash-host host4
goes_on_without host4
