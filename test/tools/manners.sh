# Help, hints and colour.
# RUN: bash %s
# shellcheck shell=bash
set -euxo pipefail

for command in $(resil --help | sed -n '3,/^$/s/^  \([a-z-]*\) .*/\1/p'); do
    resil "$command" --help | sed -n '/^examples\?:$/,$p' | grep "resil $command"
done

# hints WORD ARGUMENT...
hints() {
    { resil "${@:2}" 2>&1 || (($? == 2)); } | grep -F "(did you mean \`$1\`?)"
}
hints verify verfiy
hints --spares run -n 2 --sparse 1 true
hints --json status --jsn
{ resil frobnicate 2>&1 || (($? == 2)); } | grep -v 'did you mean'

# Prints how many lines have colour, on a terminal.
count_coloured() {
    python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' env TERM=xterm "$@" \
        resil explain "$SOURCE_DIR/examples/heat/heat.c" </dev/null | { grep -c $'\033\\[' || true; }
}
(($(count_coloured) > 0))
(($(count_coloured NO_COLOR=1) == 0))
