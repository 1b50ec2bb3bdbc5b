# Hosts that cannot reach each other, or only over TCP.
# REQUIRES: hosts
# RUN: hosts 4 bash %s %t
# shellcheck shell=bash source=test/health/Inputs/steer.sh
. "$(dirname "$0")/Inputs/steer.sh"
PATH=$PATH:/usr/sbin:/sbin
prepare "$1"
spread=(--mpirun-args '--host host0:1,host1:1,host2:1,host3:1' --freeze-limit 2s --every 7)

# udp add|delete
udp() {
    on-host host1 "PATH=$PATH ip rule $1 ipproto udp dport 1024-65534 blackhole"
}

# UDP fails in the middle of the run, and comes back. Then a rank freezes that is alone on its host.
start "${spread[@]}" --spares 1
udp add
await 'UDP is blocked'
await_ticks 300
udp delete
await_ticks 200
expect_events 0 '"fence"|"recovery"'
kill -STOP "$(pid_of 1)"
await '"recovery".*"replacement"'
finish

udp add
start "${spread[@]}" --spares 1
await 'UDP is blocked'
await_ticks 300
finish
expect_events 0 '"fence"|"recovery"'
udp delete

# A host is cut off. Neither side can commit, and the job is relaunched without it before the
# silence limit has passed.
start "${spread[@]}" --spares 1 --dir checkpoints --silence-limit 4s
await '"file"' 2
on-host host2 "PATH=$PATH ip link set eth0 down"
await '"resume"' 3
status '"host2" not in hosts'
finish

# With no files to go back to, it ends long before TCP would give up.
start --mpirun-args '--host host0:2,host1:1,host3:1' --freeze-limit 2s --spares 1 --retries 0
on-host host1 "PATH=$PATH ip link set eth0 down"
await '"fatal".*frozen or cut off'
! wait "$job" || fail 'a job that lost a host has succeeded'
