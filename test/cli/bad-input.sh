#!/usr/bin/env bash
# Bad input is named, with its cure, before anything starts.
# RUN: scenario --cc gcc %t %s

refused() {
    local status=0
    resil "$@" 2>>messages || status=$?
    test $status = 2
}
refused launch
# CHECK: resil: unknown command 'launch'; `resil --help` lists the commands
refused run --spares 1 ./plain
# CHECK-NEXT: resil: the number of ranks is missing, and --spares needs a launcher
refused run -n 2
# CHECK-NEXT: resil: the program is missing
refused run -n 0 ./plain
# CHECK-NEXT: resil: -n: bad value '0'
refused run -n 2 --spare 1 ./plain
# CHECK-NEXT: resil: unknown flag '--spare'
refused run -n 2 --every
# CHECK-NEXT: resil: --every needs a value
refused run -n 2 --every 5x ./plain
# CHECK-NEXT: resil: --every: bad value '5x'; expected iterations
refused run -n 2 --kill 1@2 --kill 1 ./plain
# CHECK-NEXT: resil: --kill: bad value '1'; expected RANK@ITERATION
refused run -n 2 --kill 2@5 ./plain
# CHECK-NEXT: resil: cannot kill rank 2: with -n 2 the ranks are 0 to 1
refused run -n 2 --spares 2147483647 ./plain
# CHECK-NEXT: resil: 2 ranks and 2147483647 spares are more than MPI can number
RESIL_SPARES=-1 refused run -n 2 ./plain
# CHECK-NEXT: resil: RESIL_SPARES: bad value '-1'
RESIL_MPIRUN=absent refused run -n 2 ./plain
# CHECK-NEXT: resil: cannot find the launcher 'absent'; set RESIL_MPIRUN
refused run -n 2 --events absent/events ./plain
# CHECK-NEXT: resil: cannot write the events file absent/events
refused run -n 2 ./absent
# CHECK-NEXT: resil: cannot run './absent': there is no such program
refused run -n 2 main.c
# CHECK-NEXT: resil: cannot run 'main.c': it is not executable
RESIL_LAUNCHER=lsf refused run -n 2 ./plain
# CHECK-NEXT: resil: RESIL_LAUNCHER: bad value 'lsf'; expected prrte, orte
RESIL_LAUNCHER=none refused run -n 2 ./plain
# CHECK-NEXT: resil: -n 2 needs a launcher

refused run -n 2 --time-limit 1h ./plain
# CHECK-NEXT: resil: --time-limit needs a directory for the checkpoints; add --dir DIR
refused run -n 2 --recovery relaunch --resume-from 3 ./plain
# CHECK-NEXT: resil: --resume-from needs a directory
refused run -n 2 --fresh ./plain
# CHECK-NEXT: resil: --fresh needs a directory
refused run -n 2 --local-dir local ./plain
# CHECK-NEXT: resil: --local-dir needs a directory
refused run -n 2 --dir saved --flush-every 2 ./plain
# CHECK-NEXT: resil: --flush-every needs a node-local directory
refused run -n 2 --dir saved --fresh --resume-from 3 ./plain
# CHECK-NEXT: resil: --fresh removes the checkpoint that --resume-from names
refused run -n 2 --recovery global ./plain
# CHECK-NEXT: resil: --recovery global needs spares
RESIL_LAUNCHER=hydra refused run -n 2 --spares 1 --recovery global ./plain
# CHECK-NEXT: resil: --recovery global cannot be had
test ! -e saved

refused instrument main.c
# CHECK-NEXT: resil: the output is missing
refused instrument absent.c -o out.i
# CHECK-NEXT: resil: cannot read absent.c
refused instrument main.c -O2 -o out.i
# CHECK-NEXT: resil: unknown flag '-O2'; the compiler's flags go after --
refused instrument ring.h -o out.i
# CHECK-NEXT: resil: the name ring.h does not say whether it is C or C++
refused compile -c main.c
# CHECK-NEXT: resil: unknown flag '-c'; the compiler comes first

not resil instrument main.c -o out.i -p . 2>>messages
# CHECK-NEXT: resil: cannot read ./compile_commands.json: {{.*}}CMAKE_EXPORT_COMPILE_COMMANDS
echo '[{' >compile_commands.json
not resil instrument main.c -o out.i -p . 2>>messages
# CHECK-NEXT: resil: ./compile_commands.json is not a JSON array
echo '[7, {"directory": ".", "file": "ring.c", "command": "cc ring.c"}]' >compile_commands.json
not resil instrument main.c -o out.i -p . 2>>messages
# CHECK-NEXT: resil: ./compile_commands.json has no command for main.c

FileCheck "$0" <messages
test ! -e out.i
