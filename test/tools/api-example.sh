# Builds and runs the example of docs/api.md, and expects the output that the page shows.
# RUN: bash %s %t
# shellcheck shell=bash
set -euo pipefail
page=$SOURCE_DIR/docs/api.md
rm -rf "$1" && mkdir "$1" && cd "$1"
export PKG_CONFIG_PATH=$BUILD_DIR/lib/pkgconfig

# first_block LANGUAGE
first_block() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q; /^\`\`\`/!p}" "$page"
}

first_block c >decay.c
first_block sh >commands
bash -e commands </dev/null | sort | diff <(first_block text | sort) -
resil run -n 2 ./decay </dev/null | diff <(first_block text | grep '^result') -
