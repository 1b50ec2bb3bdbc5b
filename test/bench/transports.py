#!/usr/bin/env python3
"""One-sided calls and collective MPI-IO in a loop, over the plain build.

No checkpoint falls into the time that is measured.
"""

import argparse
import functools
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
    # A job with a spare has more processes than cores, and Open MPI then binds none of them.
    unbound = ["--bind-to", "none"]
    plain = ["mpirun", *unbound, "-n", options.ranks, f"{work}/plain", *arguments]
    for label, flags in PROTECTIONS.items():
        resil = ["resil", "run", "--mpirun-args", " ".join(unbound), "-n", options.ranks]
        resil += [*flags, "--every", "1h", f"{work}/resilient", *arguments]
        runs = (functools.partial(time_loop, command, work) for command in (plain, resil))
        pairs = measure.interleave(*runs, options.pairs)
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
