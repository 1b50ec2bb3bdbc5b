#!/usr/bin/env python3
"""Kills processes of random jobs at random moments, and compares each job with its plain build.

It fails on a wrong result, on a hang, or if under 99% of single failures are recovered from.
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

SECONDS_TO_HANG = 60
LEAST_SINGLE_SHARE = 0.99


class Campaign:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.known = {}
        self.lock = threading.RLock()
        self.moves = 0
        self.levels = [collections.Counter(), collections.Counter()]

    def once(self, key, compute):
        with self.lock:
            if key not in self.known:
                self.known[key] = compute()
            return self.known[key]

    def launch(self, trial, kills, directory):
        """Returns the exit status, or None for a hang."""
        command = ["resil", "run", "-n", trial.ranks, "--spares", trial.spares]
        command += ["--every", trial.every, "--recovery", trial.recovery]
        command += ["--repair-limit", "10s", "--transfer", trial.transfer, *trial.moves, *kills]
        if trial.parity:
            command += ["--parity", trial.parity[0], "--parity-losses", trial.parity[1]]
        if trial.spans_hosts and trial.recovery == "local" and trial.seed % 3 == 0:
            command += ["--failure-unit", "node"]
        if trial.spans_hosts:
            hosts = ",".join(f"host{host}:9" for host in range(faults.HOSTS))
            placement = f"--host {hosts} --map-by node:oversubscribe"
            command = ["hosts", faults.HOSTS, *command, "--mpirun-args", placement]
        command += ["--events", directory / "events", self.work / trial.program.name]
        words = [str(word) for word in [*command, *trial.program.arguments]]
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
        directory = self.work / "undisturbed"
        if self.launch(trial, [], directory) != 0:
            sys.exit(f"a run with no failure has failed; see {directory}")
        events = programs.read_events(directory / "events")
        return events[-1]["time"] - events[0]["time"]

    def run(self, trial):
        """Returns how many processes were killed, and what came of it."""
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
        deaths = sum(event["event"] == "kill" for event in events)
        outcome = judge(status, events, directory, wanted)
        if outcome == "recovered" and trial.recovery == "local":
            with self.lock:
                self.levels[deaths > 1][level_of(events)] += deaths > 0
        if outcome == "recovered":
            with self.lock:
                self.moves += any(event["event"] == "move" for event in events)
            shutil.rmtree(directory)
        else:
            print(f"seed {trial.seed}: {program.name}, {deaths} killed: {outcome}", flush=True)
            if deaths < 2 or outcome.isupper():
                show_evidence(trial, outcome, directory)
        return deaths, outcome


def show_evidence(trial, outcome, directory):
    """On standard error, since a log may be all that is left of the run."""
    lines = [f"seed {trial.seed}: {outcome}"]
    for name in ("command", "out", "err", "events"):
        if (directory / name).exists():
            lines += (directory / name).read_text(errors="replace").splitlines()[-15:]
    print("\n".join(lines), file=sys.stderr, flush=True)


def went_back_too_far(events):
    committed = under_way = 0
    for event in events:
        # One that overlaps has arrived by the time of the next, at the latest.
        if event["event"] == "checkpoint":
            committed = under_way if event["transfer"] == "overlap" else event["iteration"]
            under_way = event["iteration"]
        if event["event"] == "recovery" and event["rank"] == 0 and event["level"] == "global":
            under_way = event["iteration"]
        if event["event"] == "recovery" and event["rank"] == 0 and event["iteration"] < committed:
            return True
    return False


def level_of(events):
    levels = {event["level"] for event in events if event["event"] == "recovery"}
    causes = [event["text"] for event in events if event["event"] == "fallback"]
    if "global" not in levels:
        return "local" if levels else "no rank was lost"
    return "global: " + re.sub(r"\d+", "N", causes[0] if causes else "no log was kept")


def judge(status, events, directory, wanted):
    if status is None:
        return "HANG"
    if status == 0:
        product = programs.product_of((directory / "out").read_bytes(), directory / "files")
        return "recovered" if product == wanted and not went_back_too_far(events) else "WRONG"
    messages = re.findall(r"resil: (.*)", (directory / "err").read_text(errors="replace"))
    causes = [event["text"] for event in events if event["event"] == "fatal"] or messages[-1:]
    return "ended: " + re.sub(r"\d+", "N", causes[0].split(";")[0]) if causes else "UNEXPLAINED"


def summarize(trials, results):
    """Prints the shares, and returns whether the campaign has passed."""
    tallies = collections.defaultdict(collections.Counter)
    for deaths, outcome in results:
        tallies[["no death", "one death", "several deaths"][min(deaths, 2)]][outcome] += 1
    spanning = sum(trial.spans_hosts for trial in trials)
    print(f"{len(trials)} runs, {spanning} of them across hosts")
    for kind, tally in sorted(tallies.items()):
        print(f"{kind}: {tally.total()} runs")
        for outcome, count in tally.most_common():
            print(f"  {count:5}  {count / tally.total():6.1%}  {outcome}")
    misses = [
        trial
        for trial, (deaths, outcome) in zip(trials, results, strict=True)
        if deaths == 1 and outcome != "recovered"
    ]
    single = tallies["one death"]
    # A death at a time can land inside Open MPI's agreement, or after the last one. A campaign too
    # short to measure 1% may meet that once.
    is_rare = single["recovered"] >= LEAST_SINGLE_SHARE * single.total() or (
        len(misses) == 1 and bool(misses[0].timed_kills)
    )
    return is_rare and not any(outcome.isupper() for _, outcome in results)


def set_up_environment(build):
    mpi = re.search(r"MPI_C_COMPILER:\w+=(.*)", (build / "CMakeCache.txt").read_text())[1]
    paths = [build / "bin", programs.SOURCE_DIR / "test/support", Path(mpi).parent]
    os.environ["PATH"] = os.pathsep.join([*map(str, paths), os.environ["PATH"]])
    for line in (programs.SOURCE_DIR / "scripts/one-host.env").read_text().splitlines():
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
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    parser.add_argument(
        "--steps",
        nargs="?",
        const="in-transit",
        choices=[program.name for program in programs.PROGRAMS],
        metavar="PROGRAM",
        help="kill a process at each named step instead",
    )
    parser.add_argument("--parity", action="store_true", help="use parity in the runs of --steps")
    options = parser.parse_args()
    set_up_environment(options.build.resolve())
    work = programs.fresh_directory((options.work or options.build / "chaos").resolve())

    has_hosts = subprocess.run(["hosts", "--check"], capture_output=True).returncode == 0
    seeds = range(options.seed, options.seed + options.runs)
    trials = [
        faults.draw(seed, options.hosts if has_hosts else 0, options.recovery) for seed in seeds
    ]
    if options.steps:
        trials = faults.at_every_step(options.steps, options.recovery, options.parity)
        trials = trials[: options.runs]
    campaign = Campaign(work)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(campaign.run, trials))
    passed = summarize(trials, results)
    print(f"ranks moved in {campaign.moves} runs")
    for kind, levels in zip(["one death", "several deaths"], campaign.levels, strict=True):
        for level, count in (+levels).most_common():
            print(f"recovered from {kind}: {count:4}  {level}")
    if options.steps:
        passed = results == [(len(trial.kills), "recovered") for trial in trials]
    if not passed:
        sys.exit(f"the campaign has failed; see {work}, or replay a run with --seed SEED --runs 1")


if __name__ == "__main__":
    main()
