#!/usr/bin/env bash
# The files beside an object are the plain compiler's.
# RUN: scenario %t %s

cat >app.c <<'END'
static struct { int count, *last; } calls;
int work(void);
int main(void) {
#pragma resil loop
    for (int step = 0; step < 3; step++)
        calls.count += work();
    for (int step = 0; step < 5; step++)
        calls.count += work();
    return 0;
}
END
echo 'int work(void) { return 1; }' >work.c

if [[ $RESIL_CC == gcc ]]; then
    for language in c c++; do
        rm -f ./*.gcda
        resilcxx -x $language --coverage -c app.c work.c
        resilcxx --coverage app.o work.o -o app
        ./app
        gcov -t app.c >coverage 2>&1
        test "$(grep -c Source: coverage)" = 1
        grep -E '^ +5\*?: +8:' coverage
        not grep '#####' coverage
    done
fi

resilcc -g -ffile-prefix-map="$PWD"=. -c "$PWD/app.c"
not grep -F "$PWD" app.o

temporaries_of() {
    rm -rf work && mkdir -p work/objects
    (cd work && "$@" && find . -type f | sort && find . -name '*app.i' -exec grep -q resil_this_unit {} \; -print)
}
for arguments in '-c ../app.c' '-c ../app.c -o objects/other.o'; do
    for compiler in mpicc resilcc; do
        # shellcheck disable=SC2086 # a list
        temporaries_of $compiler -save-temps $arguments >$compiler.list
    done
    diff mpicc.list resilcc.list
done
temporaries_of resilcc -save-temps ../app.c ../work.c -o app | grep 'app\.i$'
