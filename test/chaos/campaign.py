#!/usr/bin/env python3
"""Kills processes of random jobs at random moments, and compares each job with its plain build.

verdicts.py has the marks that it must reach.
"""

import argparse
import collections
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faults
import programs
import verdicts

SECONDS_TO_HANG = 60
# A run waits for about half of its time.
JOBS = 2 * len(os.sched_getaffinity(0))


class Once:
    """Computes each key's value once. Only the threads that need it wait for it."""

    def __init__(self) -> None:
        self.known: dict = {}
        self.locks: dict = {}

    def __call__(self, key, compute):
        with self.locks.setdefault(key, threading.Lock()):
            if key not in self.known:
                self.known[key] = compute()
            return self.known[key]


class Campaign:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.once = Once()
        self.seeds_with_moves: list[int] = []

    def launch(self, trial, kills, directory):
        """Returns the exit status, or None for a hang."""
        command = ["resil", "run", "-n", trial.ranks, "--spares", trial.spares]
        command += ["--every", trial.every, "--recovery", trial.recovery]
        command += ["--repair-limit", "10s", *trial.moves, *kills]
        for flag, value in ("--transfer", trial.transfer), ("--memory", trial.memory):
            command += [flag, value] * bool(value)
        # A relaunch would hide a failed recovery.
        command += ["--retries", 0]
        if trial.parity:
            command += ["--parity", trial.parity[0], "--parity-losses", trial.parity[1]]
        if trial.fails_by_node:
            command += ["--failure-unit", "node"]
        if trial.spans_hosts:
            hosts = ",".join(f"host{host}:9" for host in range(faults.HOSTS))
            placement = f"--host {hosts} --map-by node:oversubscribe"
            command = ["hosts", faults.HOSTS, *command, "--mpirun-args", placement]
        command += ["--events", directory / "events", self.work / trial.program.name]
        words = [str(word) for word in [*trial.program.prefix, *command, *trial.program.arguments]]
        files = programs.fresh_directory(programs.fresh_directory(directory) / "files")
        (directory / "command").write_text(shlex.join(words) + "\n")
        with open(directory / "out", "wb") as out, open(directory / "err", "wb") as err:
            job = subprocess.Popen(
                words, cwd=files, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
        try:
            return job.wait(SECONDS_TO_HANG)
        except subprocess.TimeoutExpired:
            job.terminate()
            job.wait()
            return None

    def undisturbed_seconds(self, trial):
        directory = self.work / f"undisturbed{trial.seed}"
        if self.launch(trial, [], directory) != 0:
            sys.exit(f"a run with no failure has failed; see {directory}")
        events = programs.read_events(directory / "events")
        shutil.rmtree(directory)
        return events[-1]["time"] - events[0]["time"]

    def run(self, trial):
        program, ranks = trial.program, trial.ranks
        self.once(program, lambda: programs.build(program, self.work))
        wanted = self.once((program, ranks), lambda: programs.run_plain(program, ranks, self.work))
        kills = list(trial.kills)
        for process, share in trial.timed_kills:
            key = (program, ranks, trial.every, trial.spans_hosts)
            seconds = self.once(key, lambda: self.undisturbed_seconds(trial))
            kills.append(f"--kill-at={process}@{share * seconds:.6f}s")
        directory = self.work / f"seed{trial.seed}"
        status = self.launch(trial, kills, directory)
        events = programs.read_events(directory / "events")
        product = programs.product_of((directory / "out").read_bytes(), directory / "files")
        errors = (directory / "err").read_text(errors="replace")
        verdict = verdicts.judge(trial, verdicts.Run(status, errors, events, product == wanted))
        if verdict.outcome == "recovered":
            if verdicts.named(events, "move"):
                self.seeds_with_moves.append(trial.seed)
            shutil.rmtree(directory)
        else:
            what = f"{verdict.deaths} killed: {describe(verdict)}"
            print(f"seed {trial.seed}: {program.name}, {what}", flush=True)
        if verdict.is_failure:
            show_evidence(trial, verdict.outcome, directory)
        return verdict


def describe(verdict):
    return ": ".join(filter(None, [verdict.outcome, verdict.cause]))


def show_evidence(trial, outcome, directory):
    """On standard error, since a log may be all that is left of the run."""
    lines = [f"seed {trial.seed}: {outcome}"]
    for name in ("command", "out", "err", "events"):
        if (directory / name).exists():
            lines += (directory / name).read_text(errors="replace").splitlines()[-15:]
    print("\n".join(lines), file=sys.stderr, flush=True)


def summarize(trials, results):
    tallies = collections.defaultdict(collections.Counter)
    levels = collections.defaultdict(collections.Counter)
    for verdict in results:
        kind = ["no death", "one death", "several deaths"][min(verdict.deaths, 2)]
        tallies[kind][describe(verdict)] += 1
        if verdict.level:
            levels[kind][verdict.level] += 1
    spanning = sum(trial.spans_hosts for trial in trials)
    print(f"{len(trials)} runs, {spanning} of them across hosts")
    for kind, tally in sorted(tallies.items()):
        print(f"{kind}: {tally.total()} runs")
        for outcome, count in tally.most_common():
            print(f"  {count:5}  {count / tally.total():6.1%}  {outcome}")
    for kind, tally in sorted(levels.items()):
        for level, count in tally.most_common():
            print(f"recovered from {kind}: {count:4}  {level}")


def set_up_environment(build):
    mpi = re.search(r"MPI_C_COMPILER:\w+=(.*)", (build / "CMakeCache.txt").read_text())[1]
    paths = [build / "bin", programs.SOURCE_DIR / "test/support", Path(mpi).parent]
    os.environ["PATH"] = os.pathsep.join([*map(str, paths), os.environ["PATH"]])
    os.environ["BUILD_DIR"] = str(build)
    os.environ["RESIL_CHECK_UNCHANGED"] = "1"
    for settings in ("scripts/one-host.env", "test/support/quick-start.env"):
        for line in (programs.SOURCE_DIR / settings).read_text().splitlines():
            if not line.startswith("#"):
                os.environ.setdefault(*line.split("=", 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=programs.SOURCE_DIR / "build")
    parser.add_argument("--work", type=Path, help="keeps the runs that did not recover")
    parser.add_argument("--seed", type=int, default=1, help="the first; each run has the next")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--hosts", type=float, default=0.15, help="the share that spans hosts")
    parser.add_argument("--recovery", choices=["global", "local"], default="global")
    parser.add_argument("--jobs", type=int, default=JOBS, help="runs at a time")
    parser.add_argument(
        "--steps",
        nargs="?",
        const="in-transit",
        choices=[program.name for program in programs.PROGRAMS],
        metavar="PROGRAM",
        help="kill a process at each named step instead",
    )
    parser.add_argument("--parity", action="store_true", help="use parity in the runs of --steps")
    parser.add_argument(
        "--only", choices=["devices", "fortran", "memory"], default="", help="take those programs"
    )
    options = parser.parse_args()
    set_up_environment(options.build.resolve())
    work = programs.fresh_directory((options.work or options.build / "chaos").resolve())

    has_hosts = subprocess.run(["hosts", "--check"], capture_output=True).returncode == 0
    seeds = range(options.seed, options.seed + options.runs)
    share = options.hosts if has_hosts else 0
    trials = [faults.draw(seed, share, options.recovery, options.only) for seed in seeds]
    if options.steps:
        trials = faults.at_every_step(options.steps, options.recovery, options.parity)
        trials = trials[: options.runs]
    campaign = Campaign(work)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(campaign.run, trials))
    summarize(trials, results)
    print(f"ranks moved in {len(campaign.seeds_with_moves)} runs")
    missed = verdicts.missed_marks(results)
    planned = [(len(trial.kills), "recovered") for trial in trials]
    if options.steps and [(each.deaths, each.outcome) for each in results] != planned:
        missed.append("not every step had its deaths and a recovery")
    if missed:
        sys.exit(f"{'; '.join(missed)}; see {work}, or replay a run with --seed SEED --runs 1")


if __name__ == "__main__":
    main()
