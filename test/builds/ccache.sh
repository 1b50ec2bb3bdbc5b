#!/usr/bin/env bash
# ccache keeps instrumented objects, and does not confuse them with plain ones.
# RUN: scenario %t %s

export CCACHE_DIR=$PWD/cache CCACHE_COMPILERCHECK='%compiler% --version'
ccache mpicc -c main.c
ccache resilcc -c main.c
ccache resilcc -c ring.c
rm main.o ring.o

ccache resilcc -c main.c
ccache resilcc -c ring.c
ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { hits += $2 } END { exit hits != 2 }'
ccache resilcc main.o ring.o -o app
same-result plain app
