#!/usr/bin/env bash
# Whatever ends a job, it ends soon, with its status and one message, with a launcher or without.

# ends STATUS MESSAGE COMMAND...
ends() {
    local status=0
    timeout 20 "${@:3}" </dev/null >out 2>&1 || status=$?
    cat out
    test "$status" = "$1"
    test "$(grep -c '^resil:' out)" = 1
    grep "^resil: $2" out
}

resilcc -w "$SOURCE_DIR/test/recover/endings.c" -o endings
ends 7 'rank 2 called MPI_Abort with code 7' mpirun -n 3 ./endings abort
ends 1 'MPI_Open_port is not protected' mpirun -n 3 ./endings port
ends 1 'spares need' env RESIL_SPARES=1 mpirun -n 3 ./endings
ends 1 'MPI_Open_port is not protected' ./endings port

resilcc main.c ring.c -o app
RESIL_EVERY=4 RESIL_EVENTS=events timeout 20 ./app 2>errors >out
diff <(timeout 20 ./plain | grep '^result') <(grep '^result' out)
grep '"event":"checkpoint"' events
diff /dev/null errors

# The memory hooks of MPI and UCX leave Resil's audit of mapped memory alone.
resilcc -D_GNU_SOURCE "$SOURCE_DIR/test/recover/memory-hooks.c" -o hooks
ends 1 'memory that hooks got from mmap changes' random-addresses env -u UCX_MEM_EVENTS mpirun -n 2 ./hooks
env -u UCX_MEM_EVENTS timeout 20 mpirun -n 2 ./hooks | grep -c '^result' | grep -x 2
