"""What the benchmarks share: the environment, interleaved runs, and ratios with their spread."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SOURCE_DIR = Path(__file__).resolve().parents[2]
TIME_LIMIT_SECONDS = 1800


class Run(NamedTuple):
    wall: float
    cpu: float
    output: str


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected a positive number")
    return int(text)


def make_parser(description, pairs):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=SOURCE_DIR / "build", help="Resil's build")
    parser.add_argument("--pairs", type=positive, default=pairs, help=f"default {pairs}")
    parser.add_argument("--cc", default="gcc", help="the back end: gcc (default) or a clang")
    return parser


def set_up_environment(options):
    """Puts the build and its MPI on PATH, and gives both wrappers the same compiler."""
    cache = options.build / "CMakeCache.txt"
    if not cache.is_file():
        sys.exit(f"{options.build} is not a build of Resil; run make, or give --build")
    mpicc = next(
        line.partition("=")[2]
        for line in cache.read_text().splitlines()
        if line.startswith("MPI_C_COMPILER:")
    )
    directories = [options.build.resolve() / "bin", Path(mpicc).parent, os.environ["PATH"]]
    os.environ["PATH"] = os.pathsep.join(map(str, directories))
    for line in (SOURCE_DIR / "scripts" / "one-host.env").read_text().splitlines():
        if "=" in line and not line.startswith("#"):
            os.environ.setdefault(*line.split("=", 1))
    cxx = options.cc.replace("gcc", "g++").replace("clang", "clang++")
    os.environ.update(OMPI_CC=options.cc, RESIL_CC=options.cc, OMPI_CXX=cxx, RESIL_CXX=cxx)
    # Otherwise `make bench` would pass its own flags on to the builds that are measured.
    os.environ.pop("MAKEFLAGS", None)


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command, directory):
    command = ["timeout", "--foreground", str(TIME_LIMIT_SECONDS), *map(str, command)]
    wall, cpu = time.perf_counter(), children_cpu_seconds()
    result = subprocess.run(
        command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}{' '.join(command)}: status {result.returncode}")
    return Run(time.perf_counter() - wall, children_cpu_seconds() - cpu, result.stdout)


def interleave(plain, resil, pairs):
    """Returns (plain(), resil()) pairs. The two take turns to go first, so that drift cancels."""
    plain(), resil()  # warms the caches
    return [(plain(), resil()) if i % 2 else (resil(), plain())[::-1] for i in range(pairs)]


def interleave_protected(time_loop, flags, arguments, options, work):
    """Pairs for the builds `plain` and `resilient` in `work`, with no checkpoint due."""
    # A job with a spare has more processes than cores, and Open MPI then binds none of them.
    unbound = ["--bind-to", "none"]
    plain = ["mpirun", *unbound, "-n", options.ranks, f"{work}/plain", *arguments]
    resil = ["resil", "run", "--mpirun-args", " ".join(unbound), "-n", options.ranks]
    resil += [*flags, "--every", "1h", f"{work}/resilient", *arguments]
    return interleave(lambda: time_loop(plain, work), lambda: time_loop(resil, work), options.pairs)


def report(label, pairs, seconds_of, target=None, names=("plain", "Resil")):
    plain = [seconds_of(pair[0]) for pair in pairs]
    resil = [seconds_of(pair[1]) for pair in pairs]
    ratios = [ours / theirs for theirs, ours in zip(plain, resil, strict=True)]
    median = statistics.median(ratios)
    low, _, high = statistics.quantiles(ratios, method="inclusive") if pairs[1:] else [median] * 3
    verdict = f"; target {target}: {'met' if median <= target else 'MISSED'}" if target else ""
    print(
        f"  {label:<10} {names[0]} {statistics.median(plain):7.3f} s, "
        f"{names[1]} {statistics.median(resil):7.3f} s, ratio {median:.3f} "
        f"(quartiles {low:.3f} to {high:.3f}, range {min(ratios):.3f} to {max(ratios):.3f})"
        f"{verdict}"
    )
