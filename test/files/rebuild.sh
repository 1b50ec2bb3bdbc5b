#!/usr/bin/env bash
# A rebuild with the same types and variables resumes. Any other is refused by name.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/common.sh
source "$(dirname "$0")/Inputs/common.sh"
mkdir expected work edited saved
include=(-I "$inputs" -D_GNU_SOURCE)
mpicc -w "$inputs/shapes.c" -lm -o plain
work=$top/expected launch plain
resilcc -O0 "$inputs/shapes.c" -lm -o shapes
RESIL_EVERY=3 RESIL_KILL_AT=0@rename:5 launch shapes && false
cp -a ck saved

# rebuild SED_SCRIPT [FLAG]...
rebuild() {
    sed -e "$1" "$inputs/shapes.c" >edited/shapes.c
    resilcc -w "${include[@]}" "${@:2}" edited/shapes.c -lm -o rebuilt
    rm -r ck
    cp -a saved/ck .
}

resumes() {
    launch rebuilt
    resumed_at 9
    is_plain_result
}

rebuild '' -O3
resumes
RESIL_CC=clang rebuild '' -O2
resumes
rebuild '1i static float twice(float x) { float y = x; return x + y; }\n\n
s/ double \*old/ if (twice(1) < 0) puts("a new text"); &/' -O1
resumes

# shellcheck disable=SC2016 # the backquotes are the messages'
{
    rebuild 's/    double mass;/    double speed;/; t; s/    double speed;/    double mass;/'
    refuses 'the type `struct cell` of shapes.c: .* then, and .* now' rebuilt
    rebuild 's/long first/int first/'
    refuses 'the structs, enumerations and closures of shapes.c' rebuilt
    rebuild 's/static int laps;/static unsigned laps;/'
    refuses 'the variable `laps` of shapes.c: int .* then, and unsigned int .* now' rebuilt
    rebuild 's/static int laps;/& int more;/'
    refuses 'the variable `more` of shapes.c: new since then' rebuilt
    rebuild 's/based--;/& int extra = 0;/'
    refuses 'the variables at the loop `main` in `main` of shapes.c: .*extra: int' rebuilt
    rebuild 's/under way/on its way/'
    refuses 'cannot find what the state points to: the string "under way"' rebuilt
    rebuild '' -s
    refuses 'cannot find what the state points to: `' rebuilt
}

# The same build needs no symbols.
rm -r ck
die_at 9 rebuilt
launch rebuilt
resumed_at '[48]'
is_plain_result
