#!/usr/bin/env bash
# Sources become a program in one command or in several, and are never touched.
# RUN: scenario %t %s

sha256sum main.c ring.c ring.h >sums
resilcc -O2 -Wall -Wextra -Werror main.c ring.c
same-result plain a.out

# Two sources with one name, in a command that has objects too.
resilcc -c main.c ring.c
mkdir left right
echo 'int left;' >left/part.c
echo 'extern int left; int *right = &left;' >right/part.c
resilcc left/part.c main.o right/part.c ring.o -o mixed
nm mixed | grep ' right$'

resilcc -S main.c
resilcc -S ring.c -o - | resilcc -x assembler -c - -o from-assembly.o
resil compile "$RESIL_CC" -r main.s from-assembly.o -o partial.o
resilcc partial.o -o in-stages
same-result plain in-stages

# -x holds until the next -x.
cp ring.c ring.txt
resilcc -xc - ring.txt -x none -o from-stdin <main.c
same-result plain from-stdin

# Files that the compiler names after its output.
resilcc --coverage main.c ring.c -o measured
grep ring_pass measured-ring.gcno

sha256sum --check sums
