#!/usr/bin/env python3
"""A loop that appends a line to a file in each iteration, over its plain build.

No checkpoint falls into the time that is measured.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import measure

TARGET = 1.05
WAYS = {
    "fopen": "fopen, fprintf and fclose",
    "fflush": "fprintf and fflush on an open stream",
    "open": "open, write and close",
    "ofstream": "a std::ofstream for each line",
}
PROTECTIONS = {"a spare": ["--spares", 1], "--dir": ["--dir", "checkpoints"]}


class Timing(NamedTuple):
    seconds: float
    files: list[bytes]


def time_loop(command: list[object], work: str) -> Timing:
    with tempfile.TemporaryDirectory(dir=work) as directory:
        seconds = float(measure.run(command, directory).output.split()[-1])
        files = sorted(Path(directory).glob("lines.*"))
        return Timing(seconds, [path.read_bytes() for path in files])


def compare(way: str, options: argparse.Namespace, work: str) -> None:
    arguments = [way, options.steps, options.cells]
    for label, flags in PROTECTIONS.items():
        pairs = measure.interleave_protected(time_loop, flags, arguments, options, work)
        if any(theirs.files != ours.files for theirs, ours in pairs):
            sys.exit("the two builds wrote different files")
        measure.report(label, pairs, lambda timing: timing.seconds, TARGET)


def main() -> None:
    parser = measure.make_parser(__doc__, pairs=9)
    parser.add_argument("--ranks", type=measure.positive, default=2)
    parser.add_argument("--steps", type=measure.positive, default=100000)
    parser.add_argument("--cells", type=int, default=0, help="updated in each iteration")
    parser.add_argument("--way", choices=WAYS, action="append", help="default all")
    options = parser.parse_args()
    measure.set_up_environment(options)

    source = measure.SOURCE_DIR / "test" / "bench" / "append.cpp"
    print(
        f"{options.steps} steps with an allreduce and {options.cells} cells, "
        f"{options.ranks} ranks, {options.cc} -O2; medians of {options.pairs} pairs"
    )
    with tempfile.TemporaryDirectory() as work:
        measure.run(["mpicxx", "-O2", source, "-o", "plain"], work)
        measure.run(["resilcxx", "-O2", source, "-o", "resilient"], work)
        for way in options.way or WAYS:
            print(WAYS[way])
            compare(way, options, work)


if __name__ == "__main__":
    main()
