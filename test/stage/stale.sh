# What is written is never served from a cache, on any host.
# REQUIRES: hosts
# RUN: hosts 3 bash %s %t
# shellcheck shell=bash source=test/stage/Inputs/common.sh
. "$(dirname "$0")/Inputs/common.sh"
prepare "$1"
export PYTHONDONTWRITEBYTECODE=1

# expect RANK ANSWER EXPRESSION
expect() {
    echo "$3" >order && mv order "order-$1"
    eventually test ! -e "order-$1"
    [[ $(<"order-$1.answer") == "$2" ]] || fail "$3 gave $(<"order-$1.answer"), not $2"
}

says() {
    (expect "$@") 2>/dev/null
}

# On a network file system inotify hears nothing of other hosts. `blind` makes it so here.
start() {
    rm -rf end "${shared:?}"/* && mkdir -p "$shared"/{data,package,other}
    echo 'value = 1' | tee "$shared"/{kept,edited,moved,package/inner}.py >"$shared/data/input"
    cp "$shared/data/input" "$shared/other/input"
    (cd "$shared" && library old.so plugin && library new.so plugin && ln -s old.so current.so)
    "${blind[@]}" resil stage "${staging[@]}" --stage-input "$shared/data,$shared/other" "$@" -- \
        mpirun --host host1,host2 -x PYTHONDONTWRITEBYTECODE -n 2 /usr/bin/python3 \
        "$inputs/reader.py" "$shared" "$work" 2>err &
    job=$!
    expect 1 '[1, 1, 1, 1]' '[module(name) for name in "kept edited moved package.inner".split()]'
    expect 1 absent 'module("fresh")'
    expect 1 old.so 'library("current.so")'
    expect 1 '[True, True, True]' '[is_copy(f) for f in ("data/input", "other/input", "kept.py")]'
}

finish() {
    touch end
    wait "$job" || fail "resil stage exited with $?"
    expect_no_warning
    has_no_cache || fail 'a cache is left'
}

gcc -shared -fPIC "$inputs/no_inotify.c" -o no_inotify.so
blind=(env "LD_PRELOAD=$work/no_inotify.so")
start --stage-pull
expect 0 11 '(shared / "edited.py").write_text("value = 22\n")'
expect 1 22 'module("edited")'
expect 0 10 '(shared / "fresh.py").write_text("value = 3\n")'
expect 1 3 'module("fresh")'
expect 0 None 'os.rename(shared / "moved.py", shared / "package/inner.py")'
expect 1 absent 'module("moved")'
expect 0 0 'os.system(f"cd \"{shared}\" && ln -s data link && echo more >>link/input")'
expect 1 15 'len((shared / "data/input").read_text())'
expect 0 0 'os.system(f"cd \"{shared}\" && ln -sfn new.so current.so && mkdir -p other/a/b")'
expect 1 new.so 'library("package/../current.so")'
expect 1 "['a', 'input']" 'sorted(os.listdir(shared / "other"))'
expect 1 '[True, True]' '[is_copy(name) for name in ("other/input", "kept.py")]'
# With no inotify and a long lease, this one goes unnoticed, so the checks above rest on neither.
echo 'value = 44' >"$shared/kept.py"
expect 1 1 'module("kept")'
finish

start --stage-lease 0.5s
echo 'value = 55' | tee "$shared/fresh.py" >"$shared/edited.py"
sleep 0.6
expect 1 '(55, 55)' 'module("edited"), module("fresh")'
expect 1 True 'is_copy("kept.py")'
finish

blind=()
start --stage-lease 1h
echo 'value = 66' >"$shared/edited.py"
eventually says 1 66 'module("edited")'
finish
