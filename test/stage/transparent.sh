# A staged program sees what it would see without staging.
# RUN: bash %s %t
# shellcheck shell=bash source=test/stage/Inputs/common.sh
# shellcheck disable=SC2016 # $ORIGIN is the loader's
. "$(dirname "$0")/Inputs/common.sh"
prepare "$1"
cd "$shared"
mkdir -p real/bin empty
for place in rpath path runpath; do
    library $place/libfirst.so first
done
library path/glibc-hwcaps/x86-64-v2/libsecond.so second
library path/libsecond.so second
library real/lib/libroomy.so roomy -DTLS_BYTES=300000
library real/private/libhelper.so helper
library real/plugins/plugin.so.1 plugin -DNEEDS=helper -Lreal/private -lhelper \
    -Wl,-rpath,'$ORIGIN/../private'
library real/plugins/unresolved.so plugin -DNEEDS=absent
library real/plugins/orphan.so plugin -DNEEDS=helper -Lreal/private -lhelper
library real/lib/libalone.so plugin
library real/lib/libnameless.so other
ln -s plugin.so.1 real/plugins/plugin.so
ln real/plugins/plugin.so.1 real/plugins/hard.so
ln -s real linked
ln -s nowhere/at/all path/libalone.so
echo 'not a library, but long enough to have had the header of one in its bytes' >path/libtext.so
observer=(gcc "$inputs/observer.c" -w -Lpath -Lreal/lib -lfirst -lsecond -lroomy)
"${observer[@]}" -o real/bin/old -Wl,--disable-new-dtags,-rpath,"$shared/rpath:\$ORIGIN/../lib"
"${observer[@]}" -o real/bin/new -Wl,--enable-new-dtags,-rpath,"$shared/runpath:\$ORIGIN/../lib"
ln -s real/bin/new app
printf '#!%s -x  \necho "$0 $*"; shift; exec "$@"\n' /bin/sh >real/bin/script
chmod +x real/bin/script
export LD_LIBRARY_PATH=$shared/absent:$shared/empty:$shared/path PATH=$shared/linked/bin:$PATH
plugins=("$shared/linked/plugins/plugin.so" ./real/plugins/{hard,orphan,unresolved,absent}.so
    libalone.so '$ORIGIN/../lib/libalone.so' libtext.so libabsent.so libnameless.so)

# same COPIES COMMAND...: so many files must have been mapped from the cache.
same() {
    "${@:2}" >"$work/plain" 2>/dev/null
    stage -- "${@:2}" >"$work/staged"
    diff "$work/plain" "$work/staged" >&2 || fail "it could tell: ${*:2}"
    (($(grep -c '^copy ' "$work/err") == $1)) || fail "expected $1 copies: ${*:2}"
    expect_no_warning
    has_no_cache || fail 'the cache is left'
}

same 9 ./app "${plugins[@]}"
grep -qx path/libfirst.so "$work/staged"
same 9 old "${plugins[@]}"
grep -qx rpath/libfirst.so "$work/staged"
same 4 script 'two words' env new
same 4 bash -c 'exec -a renamed ./app'
same 4 python3 -c 'import os; os.waitpid(os.posix_spawnp("new", ["spawned"], os.environ), 0)'
same 0 env -u LD_AUDIT -u LD_PRELOAD ./app
same 8 mpirun -n 1 ./app : -n 1 -x LD_LIBRARY_PATH sh -c 'exec ./app >/dev/null'

# refuses STATUS PATTERN ARGUMENT...
refuses() {
    local status=0
    resil "${@:3}" 2>"$work/err" || status=$?
    ((status == $1)) || fail "status $status from: ${*:3}"
    grep -q "^resil: .*$2" "$work/err" || fail "unexpected answer to: ${*:3}"
}
refuses 2 "cannot find 'absent'" stage --stage-input absent -- true
refuses 2 "whether 'test' is the program.*put --" stage "${staging[@]}" -- mpirun --odd test ./app
refuses 2 'no such program' stage "${staging[@]}" -- mpirun -n 2 ./absent
refuses 2 'add --stage' run --stage-pull ./app
refuses 3 'no cache can be made' stage "${staging[@]}" --stage-cache /absent -- sh -c 'exit 3'
eventually has_no_cache
