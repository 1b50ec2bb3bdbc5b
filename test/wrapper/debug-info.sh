#!/usr/bin/env bash
# Debug information names the user's files and lines, and no trace of the wrapper's temporary
# files reaches the object.
# RUN: scenario %t %s

resilcc -g -c main.c
llvm-dwarfdump main.o | grep DW_AT_name | sed -n 1p | grep '"main.c"'
line=$(grep -n printf main.c | cut -d: -f1)
llvm-objdump --disassemble --line-numbers --reloc main.o |
    awk '/^; .*:[0-9]+$/ { place = $0 } /R_.*printf/ { print place }' | grep "main.c:$line$"

resilcc -g -c main.c -o second.o
cmp main.o second.o
