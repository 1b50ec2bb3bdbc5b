#!/usr/bin/env python3
"""One-sided calls and collective MPI-IO in a loop, over the plain build.

No checkpoint falls into the time that is measured.
"""

import argparse
import sys
import tempfile
from typing import NamedTuple

import measure

TARGET = 1.2
# The way, the steps and the bytes of each.
CASES = {
    "a put of 8 bytes between fences": ("fence", 100000, 8),
    "a put of 1 MB between fences": ("fence", 3000, 1 << 20),
    "the same in a window from MPI_Win_allocate": ("allocate", 3000, 1 << 20),
    "a put of 8 bytes under a lock": ("lock", 100000, 8),
    "a put of 1 MB under a lock": ("lock", 3000, 1 << 20),
    "a collective write of 1 MB in pieces of 64 bytes": ("write", 30, 1 << 20),
}
PROTECTIONS = {"--dir": ["--dir", "checkpoints"], "a spare": ["--spares", 1]}


class Timing(NamedTuple):
    checksum: str
    seconds: float


def time_loop(command: list[object], work: str) -> Timing:
    with tempfile.TemporaryDirectory(dir=work) as directory:
        checksum, seconds = measure.run(command, directory).output.split()[-2:]
        return Timing(checksum, float(seconds))


def compare(arguments: tuple[str, int, int], options: argparse.Namespace, work: str) -> None:
    for label, flags in PROTECTIONS.items():
        pairs = measure.interleave_protected(time_loop, flags, arguments, options, work)
        if any(theirs.checksum != ours.checksum for theirs, ours in pairs):
            sys.exit("the two builds gave different results")
        target = TARGET if label == "--dir" else None
        measure.report(label, pairs, lambda timing: timing.seconds, target)


def main() -> None:
    parser = measure.make_parser(__doc__, pairs=5)
    parser.add_argument("--ranks", type=measure.positive, default=2)
    options = parser.parse_args()
    measure.set_up_environment(options)

    source = measure.SOURCE_DIR / "test" / "bench" / "transports.c"
    print(f"{options.ranks} ranks, {options.cc} -O2; medians of {options.pairs} pairs")
    with tempfile.TemporaryDirectory() as work:
        measure.run(["mpicc", "-O2", source, "-o", "plain"], work)
        measure.run(["resilcc", "-O2", source, "-o", "resilient"], work)
        for name, arguments in CASES.items():
            print(name)
            compare(arguments, options, work)


if __name__ == "__main__":
    main()
