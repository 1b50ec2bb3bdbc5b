# Sick hosts.
# REQUIRES: hosts
# RUN: hosts 4 bash %s %t
# shellcheck shell=bash source=test/health/Inputs/steer.sh
. "$(dirname "$0")/Inputs/steer.sh"
prepare "$1"

# The hosts share their files, so each gets its own sensors from a script around the program.
mv patient patient.real
cat >patient <<END
#!/bin/sh
RESIL_SENSOR_ROOT="$work/sensors of \$(hostname)" exec "$work/patient.real" "\$@"
END
chmod +x patient
counter="$work/sensors of host1/sys/devices/system/edac/mc/mc0/ce_count"
mkdir -p "${counter%/*}"

# on LIST [FLAG]...
on() {
    start --mpirun-args "--host $1" --sensor-every 0.05s "${@:2}"
}

is_left() {
    status "hosts['$1']['evacuated'] and all(p['role'] == 'retired' for p in hosts['$1']['processes'])"
}

# Old errors do not count. A few new ones hasten the checkpoints, and many move both ranks.
echo 7000 >"$counter"
on host0:1,host1:2,host2:1,host3:1 --spares 2 --every 40 --ecc-limits 5,50
await '"event":"checkpoint".*"iteration":80,'
expect_events 3 '"event":"checkpoint"'
echo 7010 >"$counter"
await '"health":"warning","text":"warning on host1: 10 corrected'
status 'hosts["host1"]["health"] == "warning" and hosts["host0"]["health"] == "good"'
await_ticks 150
grep '"event":"checkpoint"' ../events | tail -n2 | awk -F '"iteration":' '{ gap = $2 - last; last = $2 } END { exit gap != 10 }'
echo 7060 >"$counter"
await '"move"' 3
eventually is_left host1
finish
expect_no_repeats
expect_message 'alarm on host1: 60 corrected memory errors'
echo 0 >"$counter"

# The only spare is on the sick host, so a file is written at once. A relaunch leaves the host out.
on 'host0:2,host1:2,host2:1 --map-by slot' --spares 1 --every 100000 --dir checkpoints \
    --alarm-signal USR2
kill -USR2 "$(pid_of 2)"
await '"file".*"checkpoint":2'
expect_message '1 of the ranks that should move have no healthy spare'
refuses 'no room for more' resil add-spares 1
status '"host1" not in hosts'
finish
expect_no_repeats

# An order, and then a site's command.
on host0:1,host1:1,host2:1,host3:2 --spares 2 --every 7 \
    --health-command "! test -e '$work/'\$(hostname).bad || { echo 'fan \"2\" has failed'; exit 2; }"
resil evacuate --host host1
is_left host1
touch ../host0.bad
await '"move"' 6
status 'hosts["host0"]["reason"] == "fan \"2\" has failed"'
finish
expect_no_repeats
rm ../host0.bad

arguments=host2 on host0:1,host1:1,host2:1,host3:1 --spares 1 --slow-limit 3 --slow-time 1s
await '"move".*"rank":2,.*"replacement"'
finish
expect_no_repeats
