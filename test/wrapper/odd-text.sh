#!/usr/bin/env bash
# Response files and sources may have CRLF and a byte-order mark, and paths may have spaces.
# RUN: scenario %t %s

mkdir 'my sources' 'my headers' 'my scratch'
windows() {
    printf '\xEF\xBB\xBF'
    sed 's/$/\r/'
}
windows <main.c >'my sources/main file.c'
windows <ring.c >"my sources/ring's.c"
windows <ring.h >'my headers/ring.h'
rm main.c ring.c ring.h

windows >flags.rsp <<'END'
-I "my headers" -O1
@sources.rsp
END
windows >sources.rsp <<'END'
my\ sources/main\ file.c
"my sources/ring's.c"
END
TMPDIR="$PWD/my scratch" resilcc @flags.rsp -o 'my program'
same-result plain 'my program'

# A link command that is too long for one argument list.
resilcc -c @flags.rsp
"$RESIL_CC" -c -x c /dev/null -o 'my sources/empty.o'
seq --format "'my sources/$(printf './%.0s' {1..500})empty.o' -Wl,--defsym=symbol%g=0" 90 >long.rsp
resilcc @long.rsp 'main file.o' "ring's.o" -o long
nm long | grep symbol90
readelf -d long | grep libresil
