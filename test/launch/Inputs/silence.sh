#!/usr/bin/env bash
# A host that goes silent is left out.
# shellcheck source=test/launch/Inputs/cluster.sh
source "$(dirname "$0")/cluster.sh"
hosts=(--silence-limit 2s --mpirun-args '--host host0:2,host1:1,host2:1')

start "${hosts[@]}"
processes_of host2 | xargs kill -STOP
goes_on_without host2

# A host that is cut off ends its own ranks, even while `resil run` can do nothing.
start "${hosts[@]}"
kill -STOP $job
on-host host1 ip link set dev eth0 down
has_ended_its_ranks() {
    [[ -z $(ranks_of host1) ]]
}
await has_ended_its_ranks
kill -CONT $job
goes_on_without host1
