#!/usr/bin/env bash
# Thrust's containers and algorithms, whose kernels the stand-in cannot run.
# REQUIRES: gpu
# RUN: rm -rf %t && mkdir %t && cd %t && with-cuda bash %s
set -euxo pipefail
cuda-build thrust "$(dirname "$0")/Inputs/thrust.cu" --extended-lambda
same-result -n 2 --recovery local thrust.plain thrust
same-result -n 2 --plain-has-run thrust.plain thrust
resume -n 2 thrust.plain thrust
