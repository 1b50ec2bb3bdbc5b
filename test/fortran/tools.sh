#!/usr/bin/env bash
# The tools show Fortran's names and bounds, and a job resumes after a rebuild.
# RUN: scenario --cc gcc %t %s

cp "$SOURCE_DIR/examples/heat-fortran/heat.f90" .
resil explain heat.f90 >explained
grep 'saved .* next (real(kind=8), allocatable, of rank 2)' explained
# shellcheck disable=SC2016
grep -vi '$resil' heat.f90 >unmarked.f90
resil explain unmarked.f90 | grep "unmarked.f90:$(grep -n 'do step' unmarked.f90 | cut -d : -f 1): remark"

mpifort -O2 heat.f90 -o heat.plain
resilfc -O2 heat.f90 -o heat
resil verify -n 2 --recovery global --kills 1 ./heat 8 12

# The new build has more code, which moves every variable and procedure.
sed 's/^program heat/subroutine unused\n  print *, 1\nend subroutine\n&/' heat.f90 >edited.f90
mkdir new
mv edited.f90 new/heat.f90
resilfc -O2 new/heat.f90 -o rebuilt
resume -n 2 --then rebuilt heat.plain heat 8 20

not resil run -n 2 --dir saved --retries 0 --every 4 --kill 1@10 ./heat 8 20 </dev/null
shows() {
    resil inspect saved "$1" | sed 's/^[^=]* = //' | grep -x -- "$2"
}
shows 'PLATE%rows' 4
shows 'plate%t' '(0:9,0:5) \[.*, \.\.\. 60 in all\]'
shows 'plate%t(0,2)' 0
shows 'plate%t(1:7:3, 0)' '\[100, 100, 100\]'
shows 'plate%t(0:1,:0)' '(1:2,1:1) \[100, 100\]'
not resil inspect saved 'plate%t(10,1)' 2>errors
grep 'outside the bounds 0:9' errors
resil inspect saved 'plate%t(:,0:1)' --export section.npy
/usr/bin/python3 -c 'import numpy; a = numpy.load("section.npy"); assert a.shape == (10, 2) and a[3, 0] == 100 > a[3, 1]'
resil explain saved | grep ' plate%t$'
