#!/usr/bin/env bash
# Values are read as people type them, and a flag is no value.
# RUN: scenario --cc gcc %t %s

unset RESIL_QUIET
resilcc main.c ring.c -o app
interval_of() {
    resil run --dir checkpoints --fresh "$@" 2>&1 | sed -n 's/^resil: the interval was //p'
}
for pair in '5min|5.0 min' ' 5 min |5.0 min' '30sec|30 s' '1h30m|90 min' '0.5S|500 ms' '.5s|500 ms' \
    '500ms|500 ms' '1d|24 h' '11:30:00|12 h' '0:02:30|2.5 min' '3-00:00:00|3.0 days' $'7\r|7 iterations'; do
    test "$(interval_of --every "${pair%|*}" ./app)" = "${pair#*|}"
done
test "$(RESIL_EVERY='2 Hours' interval_of ./app)" = '2.0 h'

for pair in '5 min|5.0 min' '1h30m|90 min' '0.5S|500 ms' '"5 min"|5.0 min' '1-00:30:00|24 h' '20-5|15 iterations'; do
    printf 'int main(void) {\n#pragma resil loop every(%s)\nfor (int i = 0; i < 3; i++);\n}\n' "${pair%|*}" >clause.c
    resilcc clause.c -o clause
    test "$(interval_of ./clause)" = "${pair#*|}"
done

for size in 256MB 256m '256 MiB' 0.25GiB; do
    resil run --np 2 --spares 1 --recovery LOCAL --memory "$size" --events events ./app
    grep '"budget":268435456,' events
done
resil run --dir checkpoints --fresh --time-limit 3600 ./app 2>&1 | grep 'is taken as seconds'
resil run --mpirun-args --oversubscribe -n 2 ./app

not resil run --dir checkpoints --time-limit 11:30 ./app 2>&1 | grep 'hours and minutes, or minutes and seconds'
not resil run --dir checkpoints --every 1h30 ./app 2>&1 | grep 'bad value'
not resil run --dir --fresh ./app 2>&1 | grep -e '--dir needs a value'
not resil run -n 2 --mpirun-args --spares 1 ./app 2>&1 | grep -e '--mpirun-args needs a value'
test ! -e ./--fresh

resil run --help | grep -c '^  -' | grep -x 10
resil run --help=all | grep -x 'checkpoints in files:'
resil run --help=all | not grep -E '^  --[a-z-]+ [A-Z,@]+ [a-zA-Z]'
