# Runs the commands of the tutorial, and looks for each line that it shows them to print.
# RUN: bash %s %t
# shellcheck shell=bash
set -euo pipefail
tutorial=$SOURCE_DIR/docs/tutorial.md
rm -rf "$1" && mkdir "$1" && cd "$1"
ln -s "$SOURCE_DIR/examples" examples
unset RESIL_QUIET

# blocks LANGUAGE
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$tutorial"
}

# Figures vary, and so do their units.
without_figures() {
    sed -E 's/[0-9]+(\.[0-9]+)? (ms|s|kB|MB|B)\b/N/g; s/[0-9.]+%/N/g; s/ +/ /g'
}

blocks sh >commands
(($(wc -l <commands) > 10))
bash -e commands >printed 2>&1 </dev/null || { cat printed >&2 && exit 1; }
blocks text | grep -vx '\.\.\.' | without_figures | while IFS= read -r line; do
    grep -qxF -- "$line" <(without_figures <printed) || { echo "never printed: $line" >&2 && exit 1; }
done
