#!/usr/bin/env bash
# Dependency files have the names and the contents that the plain compiler gives them.
# RUN: scenario %t %s

mkdir -p {mpicc,resilcc}/'out dir'
for wrapper in mpicc resilcc; do
    (
        cd $wrapper || exit
        $wrapper -MD -c ../ring.c
        $wrapper -MMD -MP -c ../main.c -o 'out dir/named.o'
        $wrapper -MMD -MF custom.d -MT 'one two' -MQ 'three$' -c ../ring.c
        $wrapper -Wp,-MMD,direct.d -c ../ring.c
        $wrapper -MMD ../main.c ring.o -o program
        $wrapper -MM ../main.c ../ring.c >printed.d
    )
done
test "$(find resilcc -name '*.d' | wc -l)" = 6
diff --recursive --exclude '*.o' --exclude program mpicc resilcc
