#!/usr/bin/env bash
# An input that has changed is refused by name. One that is touched, copied or longer is not.
# RUN: scenario --cc gcc %t %s
# shellcheck source=test/files/Inputs/strangers.sh
source "$(dirname "$0")/Inputs/strangers.sh"
input=$top/work/stdin.in
mkdir work
printf '%-31d\n' 1 >"$input"
prepare deck forcing stdin
interrupt

for name in deck.in forcing.in stdin.in; do
    again
    edit $name 0
    is_refused "${name/stdin.in/standard input}"
done

again
rm work/deck.in
is_refused deck.in

# The job goes on with what it had read.
again
edit deck.in 0
RESIL_TRUST=deck.in goes_on -x deck.in

again
touch work/stdin.in
cp work/deck.in copy
mv copy work/deck.in
append_mark forcing.in
goes_on -x forcing.in
has_mark forcing.in

# A replacement reads the inputs again.
unset input
prepare deck forcing
for name in deck.in forcing.in; do
    meanwhile edit $name 0
    ((status))
    grep "^resil:.*$name" errors
    has_mark $name
    test ! -s work/results
done
meanwhile touch work/deck.in work/forcing.in
((status == 0))
grep -q '"event":"recovery"' events
is_plain_result
