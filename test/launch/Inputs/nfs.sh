#!/usr/bin/env bash
# On a file system that is only as coherent as NFS, a job on three hosts recovers, takes orders from
# two hosts at once, is relaunched, loses no event, and is known to have finished.
here=$(dirname "$0")
neighbour=$here/../../files/Inputs/neighbour.c
read -ra fuse < <(pkg-config --cflags --libs fuse3)
gcc "$here/nfs.c" "${fuse[@]}" -o nfs
resilcc "$neighbour" -o neighbour
top=$PWD
mkdir server mount
./nfs server "$top/mount" &
trap 'cd "$top" && umount --lazy mount' EXIT

await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline))
        sleep 0.05
    done
}
await mountpoint -q mount
cd mount || exit

# The mock has the faults that it is meant to have.
echo 0 >probe
exec 3>>probe
on-host host1 "echo 1 >>$PWD/probe; test -e $PWD/later" || true
echo 2 >&3
exec 3>&-
test "$(paste -s probe)" = $'0\t2'
: >later
not on-host host1 "test -e $PWD/later"

job=(timeout --foreground 120 resil run -n 4 --mpirun-args '--host host1:2,host2:2,host0:2' --dir ck
    --every 4 --events events)
RESIL_MPIRUN="mpirun -x GATE" GATE=$top/gate "${job[@]}" --spares 1 --kill 2@6,1@18 ../neighbour \
    </dev/null &
run=$!
await test -s ../server/waiting
resil status --dir ck >../status
orders=()
for host in host1 host2; do
    on-host $host "resil checkpoint --dir $PWD/ck" &
    orders+=($!)
done
await compgen -G "../server/.resil-record-*/order-1"
touch ../gate
wait "${orders[0]}"
wait "${orders[1]}"
wait $run

seq 0 23 | cat - <(echo -1) | cmp - steps
grep -c '"event":"kill"' events | grep -x 2
grep -c '"event":"recovery"' events | grep -x 4
grep -c '"event":"resume"' events | grep -x 4
grep -c '"event":"start"' events | grep -x 8
"${job[@]}" ../neighbour </dev/null 2>../errors
grep 'has finished, so this one starts from the beginning' ../errors
grep -c '"event":"start"' events | grep -x 4
