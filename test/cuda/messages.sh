#!/usr/bin/env bash
# MPI may be given buffers on a GPU, which the logs of set-up and of messages then hold too.
# RUN: rm -rf %t && mkdir %t && cd %t && with-cuda bash %s
set -euxo pipefail
cuda-build messages "$(dirname "$0")/Inputs/messages.cu"
same-result --recovery local --kill 1@18 messages.plain messages
same-result --plain-has-run --kill 2@14 messages.plain messages
resume --kill 0@14 messages.plain messages
