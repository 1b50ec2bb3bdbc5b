#!/usr/bin/env python3
"""The heat example with no checkpoint due, over its plain build.

The loop's time includes the checkpoint that is always taken at iteration 0.
"""

import sys
import tempfile

import measure

TARGET = 1.01
FORTRAN_TARGET = 1.02


def lines_beginning(prefix, run):
    return [line for line in run.output.splitlines() if line.startswith(prefix)]


def loop_seconds(run):
    return float(lines_beginning("seconds in the loop", run)[0].split()[-1])


def main():
    parser = measure.make_parser(__doc__, pairs=15)
    parser.add_argument("--ranks", type=measure.positive, default=2)
    parser.add_argument("--spares", type=int, default=1)
    parser.add_argument("--cells", type=measure.positive, default=1024, help="along one side")
    parser.add_argument("--steps", type=measure.positive, default=3000)
    parser.add_argument("--every", default="1h", help="long enough that no checkpoint falls due")
    parser.add_argument("--fortran", action="store_true", help="take the Fortran example")
    options = parser.parse_args()
    measure.set_up_environment(options)

    source = measure.SOURCE_DIR / "examples" / "heat" / "heat.c"
    wrappers = ["mpicc", "resilcc"]
    if options.fortran:
        source = measure.SOURCE_DIR / "examples" / "heat-fortran" / "heat.f90"
        wrappers = ["mpifort", "resilfc"]
    size = [options.cells, options.steps]
    # A job with a spare has more processes than cores, and Open MPI then binds none of them.
    unbound = ["--bind-to", "none"]
    plain = ["mpirun", *unbound, "-n", options.ranks, "./plain", *size]
    resil = ["resil", "run", "--mpirun-args", " ".join(unbound), "-n", options.ranks]
    resil += ["--spares", options.spares, "--every", options.every, "./resilient", *size]
    with tempfile.TemporaryDirectory() as work:
        measure.run([wrappers[0], "-O2", source, "-o", "plain"], work)
        measure.run([wrappers[1], "-O2", source, "-o", "resilient"], work)
        pairs = measure.interleave(
            lambda: measure.run(plain, work), lambda: measure.run(resil, work), options.pairs
        )
    if any(lines_beginning("result", a) != lines_beginning("result", b) for a, b in pairs):
        sys.exit("the two builds printed different results")

    print(
        f"{source.name}, {options.cells} x {options.cells} cells, {options.steps} steps, "
        f"{options.ranks} ranks, {options.spares} spare, {options.cc} -O2; "
        f"medians of {options.pairs} pairs"
    )
    measure.report("loop", pairs, loop_seconds, FORTRAN_TARGET if options.fortran else TARGET)
    measure.report("whole job", pairs, lambda run: run.wall)


if __name__ == "__main__":
    main()
