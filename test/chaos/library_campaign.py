#!/usr/bin/env python3
"""Kills a rank of programs on prebuilt libraries, at random moments and at each level.

Each run must go on from a checkpoint, and end with the plain build's results and files.
"""

import argparse
import concurrent.futures
import contextlib
import filecmp
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from campaign import JOBS, set_up_environment
from programs import SOURCE_DIR

RANKS, EVERY, STEPS, PATIENCE_SECONDS = 2, 4, 60, 90
LEVELS = {
    "local": ["--spares", "1", "--retries", "0", "--recovery", "local"],
    "global": ["--spares", "1", "--retries", "0", "--recovery", "global"],
    "files": ["--dir", "../checkpoints", "--retries", "1"],
}


class Program(NamedTuple):
    source: str
    libraries: str
    arguments: str = ""


PROGRAMS = {
    "petsc-ksp": Program("petsc_ksp", "petsc", "-ksp_type cg -pc_type jacobi"),
    "petsc-ts": Program("petsc_ts", "petsc"),
    "petsc-hypre": Program("petsc_ksp", "petsc HYPRE", "-pc_type hypre"),
    "hypre": Program("hypre", "HYPRE"),
    "sundials": Program("sundials", "sundials_cvode sundials_nvecserial sundials_core"),
    "fftw": Program("fftw", "fftw3_mpi fftw3_threads fftw3"),
    "netcdf": Program("netcdf", "netcdf"),
    "hdf5": Program("hdf5", "hdf5"),
    "gsl": Program("gsl", "gsl cblas"),
    "lua": Program("lua", "lua"),
    "zlib": Program("zlib", "z"),
}


def results(output):
    return sorted(line for line in output.splitlines() if line.startswith("result"))


def prepare(name, work, prefix):
    """Builds both ways, and returns the plain build's results."""
    program, home = PROGRAMS[name], work / name
    (home / "expected").mkdir(parents=True)
    flags = ["-O1", "-w", SOURCE_DIR / f"test/chaos/Inputs/libraries/{program.source}.c"]
    flags += [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lm"]
    flags += [f"-l{library}" for library in program.libraries.split()]
    for compiler, output in ("mpicc", "plain"), ("resilcc", "program"):
        subprocess.run([compiler, *flags, "-o", home / output], check=True, timeout=300)
    command = ["mpirun", "-n", str(RANKS), home / "plain", *program.arguments.split()]
    return results(
        subprocess.check_output(command, cwd=home / "expected", text=True, timeout=PATIENCE_SECONDS)
    )


def read_events(path, kind):
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [event for event in map(json.loads, lines) if event["event"] == kind]


def runs_code_of(pid, libraries):
    """For a stopped process. Its calls of MPI and of the C library do not count."""
    for _ in range(1000):
        words = Path(f"/proc/{pid}/syscall").read_text().split()
        if words != ["running"]:
            break
        time.sleep(0.001)
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        start, end = (int(bound, 16) for bound in line.split()[0].split("-"))
        if start <= int(words[-1], 16) < end:
            return any(f"/lib{library}" in line for library in libraries.split())
    return False


def kill(job, events, level, libraries, chance):
    """Returns whether the victim was in the library's own code."""
    victim, iteration = chance.randrange(RANKS), chance.randrange(2 * EVERY, STEPS // 2)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while job.poll() is None and time.monotonic() < deadline:
        taken = read_events(events, "checkpoint")
        is_safe = level != "files" or len(read_events(events, "file")) > 1
        if is_safe and taken and taken[-1]["iteration"] >= iteration:
            time.sleep(chance.random() * (taken[-1]["time"] - taken[-2]["time"]))
            pid = next(
                each["pid"] for each in read_events(events, "start") if each["rank"] == victim
            )
            os.kill(pid, signal.SIGSTOP)
            try:
                return runs_code_of(pid, libraries)
            finally:
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.002)
    return False


def judge(job, output, home, expected):
    """Returns what is wrong, or nothing."""
    if job.returncode:
        return f"status {job.returncode}"
    returns = read_events(home / "events", "recovery") + read_events(home / "events", "resume")
    if not returns or not all(each["iteration"] for each in returns):
        return "no recovery from a checkpoint"
    names = sorted(os.listdir(home.parent / "expected"))
    same = filecmp.cmpfiles(home.parent / "expected", home / "files", names, shallow=False)[0]
    if results(output) != expected or same != sorted(os.listdir(home / "files")) or same != names:
        return "wrong results or files"
    return None


def try_once(name, level, seed, work, expected):
    program, home = PROGRAMS[name], work / name / f"{level}-{seed}"
    (home / "files").mkdir(parents=True)
    command = ["resil", "run", "-n", str(RANKS), "--every", str(EVERY), *LEVELS[level]]
    command += ["--events", "../events", "../../program", *program.arguments.split()]
    with open(home / "errors", "w") as errors:
        job = subprocess.Popen(
            command,
            cwd=home / "files",
            env={**os.environ, "SIGN_OF_KILL": str(home / "killed")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
    output, was_inside = "", False
    try:
        chance = random.Random(f"{name} {level} {seed}")
        was_inside = kill(job, home / "events", level, program.libraries, chance)
        (home / "killed").touch()
        with contextlib.suppress(subprocess.TimeoutExpired):
            output = job.communicate(timeout=PATIENCE_SECONDS)[0]
    finally:
        job.terminate()
        job.wait()
    fault = judge(job, output, home, expected)
    levels = {each["level"] for each in read_events(home / "events", "recovery")}
    if fault:
        print(f"{home}: {fault}\n{(home / 'errors').read_text()[-2000:]}", flush=True)
    else:
        shutil.rmtree(home)
    return not fault, was_inside, levels == {"local"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--prefix", type=Path, default=SOURCE_DIR / ".deps/libraries")
    parser.add_argument("--runs", type=int, default=20, help="for each program and level")
    parser.add_argument("--sample", action="store_true", help="one level for each program")
    parser.add_argument("--jobs", type=int, default=JOBS, help="runs at a time")
    parser.add_argument("names", nargs="*", default=list(PROGRAMS))
    arguments = parser.parse_args()
    set_up_environment(arguments.build.resolve())
    os.environ["OMP_NUM_THREADS"] = "1"
    work = (arguments.work or arguments.build / "library-campaign").resolve()
    shutil.rmtree(work, ignore_errors=True)
    failures = 0
    for turn, name in enumerate(arguments.names):
        expected = prepare(name, work, arguments.prefix)
        levels = [list(LEVELS)[turn % len(LEVELS)]] if arguments.sample else LEVELS
        with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
            runs = [
                pool.submit(try_once, name, level, seed, work, expected)
                for level in levels
                for seed in range(arguments.runs)
            ]
        right, inside, local = map(sum, zip(*(run.result() for run in runs), strict=True))
        print(
            f"{name}: {right} of {len(runs)} right; {inside} kills in the library's code, "
            f"{local} local recoveries",
            flush=True,
        )
        failures += len(runs) - right + (not expected)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
