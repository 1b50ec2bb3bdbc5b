#!/usr/bin/env python3
"""Kills a whole job while it writes a checkpoint, again and again, and checks that none is lost.

Each launch must resume from the newest checkpoint that was committed before the kill, or from a
later one, and the job must end with the plain build's result and files.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from programs import SOURCE_DIR

RANKS = 2
PATIENCE_SECONDS = 60
WORKER = SOURCE_DIR / "test/files/Inputs/worker.c"


class Job:
    def __init__(self, work: Path, steps: int) -> None:
        self.checkpoints = work / "ck"
        self.events = work / "events"
        self.files = work / "resumed"
        self.command = ["mpirun", "-n", str(RANKS), str(work / "worker"), str(steps)]

    def launch(self, every: int, compresses: bool) -> subprocess.Popen[str]:
        self.events.write_text("")
        settings = {
            "RESIL_DIR": str(self.checkpoints),
            "RESIL_EVENTS": str(self.events),
            "RESIL_EVERY": str(every),
            "RESIL_KEEP": "1",
            "RESIL_COMPRESS": str(int(compresses)),
        }
        return subprocess.Popen(
            self.command,
            cwd=self.files,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def values(self, event: str, member: str) -> list[int]:
        lines = self.events.read_text().split("\n")[:-1]
        return [entry[member] for entry in map(json.loads, lines) if entry["event"] == event]

    def numbers(self, standing: str) -> list[int]:
        return [int(path.name.split("-")[1]) for path in self.checkpoints.glob(f"{standing}-*")]

    def newest(self) -> int:
        return max(self.numbers("checkpoint") + self.values("file", "checkpoint"), default=0)

    def check_resume(self, newest: int, errors: str) -> None:
        resumed = self.values("resume", "checkpoint")
        complaints = [
            line
            for line in errors.splitlines()
            if line.startswith("resil:")
            and "resuming" not in line
            and "no checkpoint yet" not in line
        ]
        if complaints or (newest and resumed != [newest] * RANKS):
            sys.exit(
                f"checkpoint {newest} was committed, but the job resumed from {resumed}\n{errors}"
            )


def kill_while_writing(job: Job, chance: random.Random) -> bool:
    """Returns whether the kill has left a partial checkpoint."""
    newest = job.newest() if job.events.exists() else 0
    launcher = job.launch(every=1, compresses=chance.random() < 0.3)
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        while not (job.values("checkpoint", "iteration") and job.numbers("partial")):
            if launcher.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"the job wrote no checkpoint\n{job.events.read_text()}")
            time.sleep(0.001)
        time.sleep(chance.random() * 0.03)
    finally:
        for pid in job.values("start", "pid"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        errors = launcher.communicate(timeout=PATIENCE_SECONDS)[1]
    job.check_resume(newest, errors)
    return bool(job.numbers("partial"))


def build(work: Path, steps: int) -> str:
    flags = ["-O2", "-w", "-DTABLE=200000", "-DFIELD=500000", str(WORKER)]
    subprocess.run(["resilcc", *flags, "-o", work / "worker"], check=True)
    subprocess.run(["mpicc", *flags, "-o", work / "worker.plain"], check=True)
    command = ["mpirun", "-n", str(RANKS), str(work / "worker.plain"), str(steps)]
    return subprocess.check_output(command, cwd=work / "plain", text=True, timeout=600)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    shutil.rmtree(work, ignore_errors=True)
    for folder in ("plain", "resumed"):
        (work / folder).mkdir(parents=True)
    steps = 20 * arguments.kills + 200
    expected = build(work, steps)

    job, chance = Job(work, steps), random.Random(arguments.seed)
    partial = sum(kill_while_writing(job, chance) for _ in range(arguments.kills))
    newest = job.newest()
    output, errors = job.launch(every=steps, compresses=False).communicate(timeout=600)
    job.check_resume(newest, errors)
    if sorted(output.splitlines()) != sorted(expected.splitlines()) or not newest:
        sys.exit(f"the result differs from the plain build's:\n{output}")
    subprocess.run(["diff", "-r", work / "plain", job.files], check=True)
    print(f"{arguments.kills} kills, of which {partial} left a partial checkpoint; none was lost")


if __name__ == "__main__":
    main()
