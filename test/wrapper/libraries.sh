#!/usr/bin/env bash
# State in static and shared libraries is saved, and the runtime precedes MPI.
# RUN: scenario %t %s

resilcc -c ring.c
ar rcs libring.a ring.o
resilcc main.c -Wl,--as-needed -lmpi -L. -l ring -o with-static
same-result plain with-static
readelf -d with-static | grep NEEDED | sed -n 1p | grep libresil

rm libring.a
resilcc -fPIC -shared -fvisibility=default ring.c -o libring.so
resilcc main.c -L. -lring -Wl,-rpath,"$PWD" -o with-shared
same-result plain with-shared
