#!/usr/bin/env bash
# An interrupted compile dies of the signal, and leaves no output and no process.
# RUN: scenario --cc gcc %t %s

# A compiler that writes its object and then hangs.
cat >slow-cc <<'END'
#!/bin/sh
gcc "$@" || exit
case "$*" in *cpp-output*) echo $$ >hanging && exec sleep 60 ;; esac
END
chmod +x slow-cc

for signal in INT TERM; do
    rm -f hanging
    RESIL_CC=$PWD/slow-cc env --default-signal resilcc -c main.c &
    until [[ -s hanging ]]; do
        kill -0 $!
        sleep 0.05
    done
    test -f main.o
    kill -$signal $!
    status=0
    wait $! || status=$?
    test "$(kill -l $status)" = $signal
    test ! -e main.o
    test ! -e "/proc/$(cat hanging)"
done
