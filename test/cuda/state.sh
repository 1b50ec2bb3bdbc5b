#!/usr/bin/env bash
# Every kind of state on a GPU comes back, at each level and in each way of sending it.
# RUN: rm -rf %t && mkdir %t && cd %t && with-cuda bash %s %if cublas %{ -DWITH_CUBLAS -lcublas %}
set -euxo pipefail
cuda-build state "$(dirname "$0")/Inputs/state.cu" "$@"

same-result -n 2 --recovery local state.plain state
again=(same-result -n 2 --plain-has-run)
"${again[@]}" --kill 1@7 --kill 0@14 state.plain state
RESIL_TRANSFER=lean "${again[@]}" --kill 0@11 state.plain state
resume -n 2 state.plain state
RESIL_TRANSFER=overlap "${again[@]}" --kill 1@19 state.plain state

# What is skipped is not saved, and what has not changed is not sent. Each large array has 1.2 MB.
member() {
    sed -n "s/.*\"checkpoint\".*\"iteration\":$1,.*\"$2\":\([0-9]*\).*/\1/p" state.events | sed -n 1p
}
(($(member 0 bytes) > 3600000 && $(member 0 bytes) < 4800000))
(($(member 16 sent) < $(member 16 bytes) - 1000000))

# After a death before the first checkpoint, the survivor's variables have their initial values.
resil run -n 2 --spares 1 --every 4 --kill-at 1@save --events early.events ./state | sort >early.out
grep -q '"event":"kill"' early.events
sort -u state.plain.out | diff - early.out

# New values cannot be taken to the device, and the old ones must not go on in silence.
resil run -n 2 --dir kept --every 4 --retries 0 --kill 1@10 ./state && false
resil run -n 2 --dir kept --reconfigure ./state 0.125 2>errors && false
grep 'memory on a device, which set-up now fills in another way' errors
resil inspect kept counter | grep -E 'counter = [0-9.]+'
