#!/usr/bin/env bash
# Where addresses cannot be fixed, a program whose state has types recovers as anywhere else. All
# other state is refused, every cause at once, and no --trust is offered.
# RUN: scenario --cc gcc %t %s
inputs=$(dirname "$0")/Inputs

random-addresses survive --cc gcc --opt -O2 -n 2 typed "$inputs/../../recover/interior-and-function-pointers.c"
random-addresses survive --cc gcc --opt -O2 -n 2 --flags -pthread pool "$inputs/static-pool.cpp"

# refused PATTERN PROGRAM [ARGUMENT]...
refused() {
    not random-addresses resil run -n 2 --spares 1 --every 4 "${@:2}" >output 2>errors
    grep "^resil: .*$1" errors
    not grep -e '--trust' -e '^result' errors output
}

mpicc -O1 -fPIC -c "$inputs/stateful.c"
mpicc -shared stateful.o -lm -o libstateful.so
resilcc -w "$inputs/caller.c" -L. -Wl,-rpath,"$PWD" -lstateful -o shared
resilcc -w "$inputs/caller.c" stateful.o -lm -o stale
for way in 0 2 3 5; do
    refused 'libstateful.so changes its .*setarch -R' ./shared $way $((way + 1))
done
refused 'code built without Resil in stale changes its variables' ./stale 0 1
refused 'a thread-local variable of code built without Resil' ./stale 2 3

resilcc -D_GNU_SOURCE "$inputs/../mappings.c" -o mappings
refused 'got from mmap changes in the loop' ./mappings
resilcxx -fopenmp "$inputs/../thread-locals.cpp" -o locals
refused 'private_count. is a threadprivate variable' ./locals
grep '^resil: .*early. is a thread_local variable' errors
