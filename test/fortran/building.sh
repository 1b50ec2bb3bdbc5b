#!/usr/bin/env bash
# resilfc in builds, and what it says of mistakes.
# RUN: scenario --cc gcc %t %s

heat=$SOURCE_DIR/examples/heat-fortran
survives() {
    same-result -n 2 "$@" 32 20
}

cp "$heat"/{heat.f90,Makefile} .
make FC=mpifort
mv heat heat.plain
make FC=resilfc
survives heat.plain heat

# As people save it: with a byte order mark, CRLF and Latin-1, in a path with a space.
mkdir 'my code'
{ printf '\xef\xbb\xbf! caf\xe9\n#define MARKED\n' && sed 's/.*[$]resil.*/#ifdef MARKED\n&\n#endif/' heat.f90; } |
    sed 's/$/\r/' >'my code/heat.F90'
cat >'my code/CMakeLists.txt' <<'END'
cmake_minimum_required(VERSION 3.13)
project(heat Fortran)
add_executable(heat heat.F90)
END
FC=resilfc cmake -S 'my code' -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug
cmake --build build
survives heat.plain build/heat

cat >'my code/CMakeLists.txt' <<'END'
cmake_minimum_required(VERSION 3.13)
project(heat Fortran)
find_package(Resil REQUIRED)
add_executable(heat heat.F90)
resil_instrument(heat)
END
FC=mpifort cmake -S 'my code' -B package -DCMAKE_PREFIX_PATH="$(dirname "$(command -v resil)")/.."
cmake --build package
survives heat.plain package/heat

echo '#include "heat.f90"' >whole.F90
resilfc whole.F90 -o whole
survives heat.plain whole
echo 'include "heat.f90"' >included.f90
not resilfc -c included.f90 2>errors
grep 'heat.f90:[0-9]*: error: a directive cannot come from an INCLUDE line' errors

resilfc -g -cpp -MD -c heat.f90
grep '^.*heat.o: heat.f90' heat.d
readelf --debug-dump=line heat.o >lines
grep heat.f90 lines
not grep 'instrumented' lines

# refuses MESSAGE STATEMENT...
refuses() {
    printf '%s\n' 'program bad' 'real :: x, a(2)' "${@:2}" end >bad.f90
    not resilfc -fopenmp -c bad.f90 2>errors
    grep -- "$1" errors
    test ! -e bad.o
}
# shellcheck disable=SC2016
{
    refuses '^bad.f90:3: error: .* followed by a DO' '!$resil loop' 'x = 1'
    refuses "unknown clause 'evry' (did you mean" '!$resil loop evry(1)' 'do' 'end do'
    refuses "bad interval 'soon'" '!$resil loop every(soon)' 'do' 'end do'
    refuses 'needs its value in parentheses' '!$resil loop skip(a' 'do' 'end do'
    refuses "expected 'loop'" '!$resil lop' 'do' 'end do'
    refuses 'DO CONCURRENT' '!$resil loop' 'do concurrent (i=1:2)' 'end do'
    refuses '`x`, which is no integer' '!$resil loop' 'do x = 1, 2' 'end do'
    refuses 'END DO of its own' 'do 1 i = 1, 2' '!$resil loop' 'do 1 j = 1, 2' '1 continue'
    refuses 'region has no end' '!$resil region' 'x = 1'
    refuses 'inside an OpenMP parallel' '!$omp parallel' '!$resil loop' 'do' 'end do' '!$omp end parallel'
    refuses 'hides another variable' 'block' 'real x' '!$resil loop' 'do' 'end do' 'end block'
    refuses '^bad.f90:5:' '!$resil loop' 'do' 'x = (' 'end do'
    refuses 'clauses name what is in scope' '!$resil loop skip(a%b)' 'do' 'end do'
}
printf '#!/bin/sh\necho "ifx (IFX) 2025.0"\nexit 1\n' >ifx
chmod +x ifx
RESIL_FC=$PWD/ifx not resilfc -c heat.f90 2>errors
grep "needs gfortran.*'ifx (IFX) 2025.0'" errors
