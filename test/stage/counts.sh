# The calls that reach the shared directory do not grow with the job. Ten hosts make two levels.
# REQUIRES: hosts
# RUN: hosts 11 bash %s %t
# shellcheck shell=bash source=test/stage/Inputs/common.sh
. "$(dirname "$0")/Inputs/common.sh"
prepare "$1"
build_loader
many=("$inputs/spread" 10 --)

alone=$(count_calls resil stage "${staging[@]}" -- "$inputs/spread" 1 -- "$loader" 20)
for flag in --stage-pull={0,1}; do
    calls=$(count_calls resil stage "${staging[@]}" --stage-lease 1h "$flag" -- "${many[@]}" "$loader" 20)
    expect_output 20
    expect_no_warning
    has_no_cache || fail 'a cache is left'
    ((calls == alone)) || fail "with $flag, 20 processes made $calls calls, and two made $alone"
done
# A host's second process comes while the first is still starting the server.
gcc -shared -fPIC "$inputs/slow_listen.c" -o slow_listen.so
calls=$(count_calls resil stage "${staging[@]}" -- "$inputs/spread" 1 "LD_PRELOAD=$work/slow_listen.so" -- "$loader" 20)
((calls == alone)) || fail "with a slow server, two processes made $calls calls, not $alone"
plain=$(count_calls mpirun -n 1 "$loader" 20)
((alone > 40 && alone < 2 * plain)) || fail "two made $alone calls, and one unstaged $plain"

# Python's modules, here a copy of its own json and email.
mkdir "$shared/modules"
cp -r /usr/lib/python3*/{json,email} "$shared/modules"
export PYTHONPATH=$shared/modules PYTHONDONTWRITEBYTECODE=1
python=(-x PYTHONPATH -x PYTHONDONTWRITEBYTECODE /usr/bin/python3 -c
    'import json, email.parser, os; print(json.__file__, os.listdir(email.__path__[0]))')
"${python[@]:4}" >plain
alone=$(count_calls resil stage "${staging[@]}" -- mpirun -n 1 "${python[@]}")
calls=$(count_calls resil stage "${staging[@]}" -- mpirun --host host1:3,host2:3 -n 6 "${python[@]}")
expect_output 6
((calls == alone && alone > 20)) || fail "6 interpreters made $calls calls, and one made $alone"
