#!/usr/bin/env python3
"""Times the pause for the state of a real GPU against one cudaMemcpy to pinned memory."""

import os
import tempfile

import measure

# The first ones pin the two images, and the very first waits for the partner.
WARM_UP = 3


def main() -> None:
    parser = measure.make_parser(__doc__, pairs=7)
    parser.add_argument("--bytes", type=float, default=2**32, help="on the GPU; default 4 GiB")
    options = parser.parse_args()
    measure.set_up_environment(options)
    os.environ.update(HAS_GPU="1", BUILD_DIR=str(options.build.resolve()))
    os.environ["PATH"] += os.pathsep + str(measure.SOURCE_DIR / "test/support")
    source = measure.SOURCE_DIR / "test/bench/device.cu"
    print(measure.run(["nvidia-smi", "--list-gpus"], ".").output, end="")
    with tempfile.TemporaryDirectory() as work:
        measure.run(["with-cuda", "cuda-build", "--only", "resil", "device", source, "-O2"], work)
        for label, share, target in (("all", 1, 1.3), ("a tenth", 0.1, None)):
            # An iteration must outlast the transfer to the partner, or the next pause waits for it.
            arguments = [options.bytes, share, WARM_UP + options.pairs + 1, 3]
            job = ["resil", "run", "-n", 2, "--spares", 1, "--every", 1, "./device", *arguments]
            times = [line.split() for line in measure.run(job, work).output.splitlines()]
            copy = next(float(seconds) for name, seconds in times if name == "copy")
            pauses = [float(seconds) for name, seconds in times if name == "pause"]
            print(f"{label} changed; the longest of the first pauses: {max(pauses):.3f} s")
            pairs = [(copy, pause) for pause in pauses[WARM_UP:]]
            measure.report("pause", pairs, float, target, names=("cudaMemcpy", "Resil"))


if __name__ == "__main__":
    main()
