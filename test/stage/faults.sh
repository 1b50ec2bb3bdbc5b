# Whatever goes wrong with staging, the job reads the file system and gets the same result.
# REQUIRES: hosts
# RUN: hosts 3 bash %s %t
# shellcheck shell=bash source=test/stage/Inputs/common.sh
. "$(dirname "$0")/Inputs/common.sh"
prepare "$1"
build_loader
spread=(mpirun --host "host0:1,host1:2,host2:1" -n 4)

# start [FLAG]...: returns half-way through the loading.
start() {
    rm -f waiting gate
    stage "$@" -- "${spread[@]}" "$loader" 20 wait >out &
    job=$!
    eventually test -e waiting
}

# finish [WARNING]
finish() {
    touch gate
    wait "$job"
    expect_output 4
    if (($#)); then expect_warning "$1"; else expect_no_warning; fi
    eventually has_no_cache
}

# The process ids of this cluster are its own.
server_on() {
    local pid
    for pid in $(pgrep -x resil-stager); do
        [[ /proc/$pid/ns/net -ef /run/hosts/$1.net && $(<"/proc/$(ps -o ppid= -p "$pid" |
            tr -d ' ')/comm") == resil-keeper ]] && echo "$pid" && return
    done
    return 1
}

for host in host1 host0; do
    start
    eventually server_on $host >/dev/null
    kill -KILL "$(server_on $host)"
    finish 'a server has died'
done

start --stage-limit 100K
finish 'the cache is full'

# A caller without the key is sent a greeting and a sealed hello, and is then hung up on.
start
[[ $(stat -c %a cache/* | sort -u) == 700 ]] || fail 'a cache is open to others'
port=$(ss -Hltnp | sed -nE "s/.*:([0-9]+) .*pid=$(server_on host0),.*/\1/p")
exec {stranger}<>"/dev/tcp/127.0.0.1/$port"
head -c 40 /dev/zero >&$stranger
(($(timeout 20 cat <&$stranger | wc -c) == 40)) || fail 'a stranger was not turned away'
finish

# A copy is damaged on its way.
rm -f waiting gate
stage --stage-pull -- mpirun --host host0,host1 -n 2 sh -c \
    "if [ \$(hostname) = host0 ]; then '$loader' 20; touch waiting; else
         until [ -e gate ]; do sleep 0.05; done; '$loader' 20; fi" >out &
eventually test -e waiting
copy=$(find cache -name lib19.so)
chmod u+w "$copy" && sed -i 's/lib0.so/libX.so/' "$copy"
touch gate
wait $!
expect_output 2
expect_warning 'wrong hash'

mount --no-mtab -t tmpfs -o noexec tmpfs cache
start
finish noexec
