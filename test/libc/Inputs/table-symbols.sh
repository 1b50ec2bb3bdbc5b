#!/usr/bin/env bash
# Prints the public functions of the glibc that a program runs with.
set -euo pipefail

folder=$(dirname "$(ldd "$1" | awk '$1 == "libc.so.6" { print $3 }')")
loader=$(ldd "$1" | awk '$1 ~ /ld-linux/ { print $1 }')
for library in "$loader" \
    "$folder"/lib{c,m,mvec,dl,rt,pthread,util,anl,resolv,BrokenLocale,thread_db,c_malloc_debug}.so.? \
    "$folder"/libnsl.so.1; do
    [[ ! -e $library ]] || nm -D --defined-only "$library"
done | awk '$2 ~ /[TWi]/ && $3 !~ /GLIBC_PRIVATE/ { sub(/@.*/, "", $3); print $3 }' | sort -u
