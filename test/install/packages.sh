# The archive and the .deb work wherever they are unpacked, with no build tree.
# REQUIRES: root
# RUN: bash %s
# shellcheck shell=bash
set -euxo pipefail
work=$(mktemp -d -p /var/tmp)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"

cpack --config "$BUILD_DIR/CPackConfig.cmake" >/dev/null
dpkg-deb --field ./*.deb Depends | grep libclang-cpp
dpkg-deb --extract ./*.deb deb
mkdir 'moved here'
tar -xf ./*.tar.gz -C 'moved here' --strip-components 1
diff -r deb/usr 'moved here'
prefix="$work/moved here"
"$SOURCE_DIR/test/install/as-user" "$prefix" "$BUILD_DIR"

printf '#include <resil_group.h>\nint main(void) { resil_group_close(0); }\n' >member.c
read -ra flags < <(PKG_CONFIG_PATH=$work/deb/usr/lib/pkgconfig pkgconf --cflags --libs resil-group)
gcc member.c "${flags[@]}" -o member
./member

for page in resil resilcxx resil-verify; do
    man --warnings --manpath "$prefix/share/man" $page >text 2>warnings
    [[ ! -s warnings ]]
    grep EXAMPLES text
done
grep -e '--tolerance X' text

# shellcheck source=tool/package/completion.bash
. "$prefix/share/bash-completion/completions/resil"
completes() {
    COMP_WORDS=(resil "${@:2}") COMP_CWORD=$(($# - 1))
    _resil resil
    [[ ${COMPREPLY[*]} == "$1" ]]
}
completes 'inspect instrument' ins
completes '--spares --spare-hosts' run --spa

# zsh picks from what the function offers.
offered_by_zsh() {
    # shellcheck disable=SC2016 # the variables are zsh's
    zsh -fc 'fpath=($0 $fpath); autoload -Uz compinit; compinit -D -u
        compadd() { print -l -- "${@:2}" }
        words=(resil "$@") CURRENT=$(($# + 1)) PREFIX=${@[-1]}
        $_comps[resil]' "$prefix/share/zsh/site-functions" "$@"
}
offered_by_zsh su | grep -x suggest
offered_by_zsh run --spi | grep -x -e --spill-dir
