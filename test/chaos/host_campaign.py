#!/usr/bin/env python3
"""Crashes or cuts off one of four hosts at a random moment, and compares with the plain build.

The hosts share neither processes nor memory. Under Open MPI 5 every loss must be repaired in the
running job, and under MPICH or srun by one relaunch from node memory.
"""

import argparse
import random
import shlex
import shutil
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import campaign
import programs

HOSTS = 4
SECONDS_TO_HANG = 60
SOURCE = programs.SOURCE_DIR / "test/chaos/Inputs/paced.c"
LOSE_HOST = programs.SOURCE_DIR / "test/chaos/Inputs/lose-host"
TIME_PLAIN = programs.SOURCE_DIR / "test/chaos/Inputs/time-plain"
HOST_LIST = ",".join(f"host{i}:2" for i in range(HOSTS))
STEPS = 60
SECONDS_OF_LOOP = 1.2


@dataclass(frozen=True)
class Trial:
    seed: int
    ranks: int
    every: int
    recovery: str
    fault: str
    host: str
    delay: float  # after the third checkpoint


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    complaint: str = ""
    way_back: float = 0  # from the fault until the last rank is in its loop again
    launch: float = 0  # of the plain build on the same hosts, with no step of its loop


def draw(seed):
    chance = random.Random(seed)
    return Trial(
        seed,
        ranks=chance.choice([3, 4, 6]),
        every=chance.choice([3, 7]),
        recovery=chance.choice(["global", "local"]),
        fault=chance.choice(["crash", "cut-off"]),
        host=f"host{chance.randrange(1, HOSTS)}",
        delay=chance.uniform(0, 0.6 * SECONDS_OF_LOOP),
    )


class HostCampaign:
    def __init__(self, options):
        self.options = options
        self.work = programs.fresh_directory(options.work.resolve())
        self.is_online = options.mpi == "openmpi5" and not options.srun
        self.with_mpi = ["with-mpi", options.mpi]
        self.once = campaign.Once()
        for compiler, name in (("mpicc", "plain"), ("resilcc", "paced")):
            command = [*self.with_mpi, compiler, "-O2", SOURCE, "-o", self.work / name]
            subprocess.run(command, check=True)

    def run_plain(self, ranks):
        directory = programs.fresh_directory(self.work / f"plain{ranks}")
        command = [*self.with_mpi, "mpirun", "-n", str(ranks), "../plain", str(STEPS), "0"]
        output = subprocess.check_output(command, cwd=directory, timeout=SECONDS_TO_HANG)
        return programs.product_of(output, directory)

    def plain_launch_for(self, trial):
        launcher = ["mpirun"] if self.options.slurm else ["mpirun", "--host", HOST_LIST]
        if self.options.srun:
            launcher = ["env", "PMIX_MCA_psec=native", "srun", "--mpi=pmix"]
        return [*launcher, "-n", str(trial.ranks), str(self.work / "plain"), "0", "0"]

    def command_for(self, trial):
        job = ["resil", "run", "-n", trial.ranks, "--spare-hosts", 1, "--every", trial.every]
        job += ["--events", "../events", "--silence-limit", self.options.silence_limit]
        # Over TCP, MPICH 4.0's own MPI_Finalize hangs now and then, until this limit.
        job += ["--repair-limit", "20s"]
        if self.options.srun:
            job = ["env", "RESIL_LAUNCHER=slurm", "PMIX_MCA_psec=native", *job]
            job += ["--mpirun-args", "--mpi=pmix"]
        if self.is_online:
            job += ["--recovery", trial.recovery]
        if not self.options.slurm:
            job += ["--mpirun-args", f"--host {HOST_LIST}"]
        job += [self.work / "paced", STEPS, SECONDS_OF_LOOP / STEPS]
        job = [TIME_PLAIN, shlex.join(self.plain_launch_for(trial)), *job]
        if self.options.slurm:
            job = ["salloc", "--quiet", "--no-kill", "-N", HOSTS, "--ntasks-per-node", 2, *job]
        job = [LOSE_HOST, trial.fault, trial.host, f"{trial.delay:.3f}", *job]
        cluster = ["hosts", "--apart", HOSTS, *["slurm"] * self.options.slurm]
        return [str(word) for word in [*self.with_mpi, *cluster, *job]]

    def run(self, trial):
        wanted = self.once(trial.ranks, lambda: self.run_plain(trial.ranks))
        directory = programs.fresh_directory(self.work / f"seed{trial.seed}")
        files = programs.fresh_directory(directory / "files")
        command = self.command_for(trial)
        (directory / "command").write_text(shlex.join(command) + "\n")
        with open(directory / "out", "wb") as out, open(directory / "err", "wb") as err:
            status = subprocess.call(
                ["timeout", "--kill-after", "5", str(SECONDS_TO_HANG), *command],
                cwd=files,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        if status != 0:
            outcome = Outcome(trial, f"status {status}")
        elif programs.product_of((directory / "out").read_bytes(), files) != wanted:
            outcome = Outcome(trial, "wrong result")
        else:
            outcome = self.judge(trial, directory)
        if outcome.complaint:
            print(f"{trial}: {outcome.complaint}", flush=True)
            campaign.show_evidence(trial, outcome.complaint, directory)
        else:
            shutil.rmtree(directory)
        return outcome

    def judge(self, trial, directory):
        events = programs.read_events(directory / "events")

        def named(name):
            return [event for event in events if event["event"] == name]

        fault_time = float((directory / "fault-time").read_text())
        had_ranks = any(start["host"] == trial.host for start in named("start"))
        returns = named("recovery" if self.is_online else "resume")
        if fault_time > min(event["time"] for event in named("finish")):
            return Outcome(trial, "the job ended before the fault")
        if len(named("relaunch")) != (had_ranks and not self.is_online):
            return Outcome(trial, f"{len(named('relaunch'))} relaunches")
        if not had_ranks:
            return Outcome(trial)
        if [event["host"] for event in named("host-lost")] != [trial.host]:
            return Outcome(trial, "the wrong hosts were given up")
        if not returns or not all(event["iteration"] > 0 for event in returns):
            return Outcome(trial, "the job started over")
        if not self.is_online and {event["tier"] for event in returns} != {"local"}:
            return Outcome(trial, "the shared directory was read")
        way_back = max(event["time"] for event in returns) - fault_time
        launch = float((directory / "plain-time").read_text())
        return Outcome(trial, way_back=way_back, launch=launch)


def summarize(outcomes):
    right = [outcome for outcome in outcomes if not outcome.complaint]
    print(f"{len(right)} of {len(outcomes)} runs were right")
    for fault in ("crash", "cut-off"):
        timed = [each for each in right if each.trial.fault == fault and each.way_back]
        if timed:
            seconds = [each.way_back for each in timed]
            ratio = statistics.median(each.way_back / each.launch for each in timed)
            print(
                f"{fault} of a host with ranks: {len(timed)} runs, back in a median of "
                f"{statistics.median(seconds):.2f} s and at most {max(seconds):.2f} s; "
                f"the median is {ratio:.2f} of a plain launch"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=programs.SOURCE_DIR / "build")
    parser.add_argument("--work", type=Path, help="keeps the runs that went wrong")
    parser.add_argument("--mpi", choices=["openmpi5", "mpich"], default="openmpi5")
    parser.add_argument("--slurm", action="store_true", help="run each job under a real Slurm")
    parser.add_argument("--srun", action="store_true", help="the same, with srun as the launcher")
    parser.add_argument("--silence-limit", default="2s")
    parser.add_argument("--seed", type=int, default=1, help="the first; each run has the next")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    options = parser.parse_args()
    options.slurm |= options.srun
    options.work = options.work or options.build / "host-chaos"
    campaign.set_up_environment(options.build.resolve())
    trials = [draw(seed) for seed in range(options.seed, options.seed + options.runs)]
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(HostCampaign(options).run, trials))
    summarize(outcomes)
    if any(outcome.complaint for outcome in outcomes):
        sys.exit(f"see {options.work}, or replay a run with --seed SEED --runs 1")


if __name__ == "__main__":
    main()
