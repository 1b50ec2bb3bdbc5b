#!/usr/bin/env bash
# Generated code, long and deep, is built or refused with a message. test/bench has the times.
# RUN: scenario --cc gcc %t %s

loop() {
    printf 'int main(int argc, char **argv) {\nlong work[8] = {0};\n#pragma resil loop %s\n' "$1"
    printf 'for (int i = 0; i < 10; i++) { work[0] += %s; }\nreturn work[0] != %s;\n}\n' "$2" "${3-0}"
}
repeat() {
    printf "$1%.0s" $(seq "$2")
}

loop 'skip(work[argc > 9 ? 2 : 1:argc > 1 ? 7 : 4])' i 45 >section.c
resilcc section.c -o section
resil run --dir checkpoints --every 2 --kill 0@5 ./section

loop "skip(work[0:$(repeat '(' 2000)2$(repeat ')' 2000)])" i >deep.c
not resilcc -c deep.c 2>&1 | grep -o 'brackets nested over 256 deep'
loop '' "$(repeat '(' 2000)i$(repeat ')' 2000)" >deep.c
resilcc -c deep.c
loop '' "$(repeat '(' 3000)i$(repeat ')' 3000)" >deep.c
not resilcc -c deep.c 2>&1 | grep -o 'bracket nesting level exceeded maximum of 2048'

loop '' "$(repeat 'i + ' 20000)0" 900000 >sum.c
for language in c c++; do
    resilcxx -x $language sum.c -o sum
    resil run --dir checkpoints --fresh --every 2 --kill 0@5 ./sum
done

for ((i = 0; i < 3000; i++)); do
    echo "struct s$i { int a; double *p; } g$i;"
done >types.c 9>/dev/null
resil instrument types.c -o types.i
test "$(grep -c must_agree types.i)" -lt 100
mpicc -w -c types.i
not mpicc -w -fpack-struct -c types.i 2>&1 | grep -o must_agree
