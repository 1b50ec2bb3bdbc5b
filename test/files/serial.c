// A program with no MPI gets checkpoint and restart too.
// RUN: rm -rf %t && mkdir %t && cd %t && %gcc -w %s -o plain && resilcc %s -o serial
// RUN: ./plain > expected && ./serial | diff expected -
// RUN: export RESIL_DIR=ck RESIL_EVERY=100 RESIL_EVENTS=events
// RUN: not --crash env RESIL_KILL=0@550 timeout 30 ./serial > first
// RUN: timeout 30 ./serial > second
// RUN: cat first second | uniq | diff expected -
// RUN: grep -E '"event":"resume".*"iteration":[45]00}' events
// RUN: timeout 30 ./serial 2> errors | diff expected -
// RUN: grep 'has finished' errors
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    unsigned long sum = 0;
    puts("start");
#pragma resil loop
    for (int step = 0;; step++) {
        sum = sum * 31 + (unsigned long)rand();
        if (step == 1000) {
            printf("result %lu\n", sum);
            exit(0);
        }
    }
}
