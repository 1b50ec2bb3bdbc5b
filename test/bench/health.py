#!/usr/bin/env python3
"""The pause for moving a rank over that for recovering it, and what watching processes costs."""

import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import measure

PAUSE_TARGET = 0.5
SHARE_TARGET = 0.005
FREEZE_TARGET_SECONDS = 5
WARM_CHECKPOINTS = 3


class Job:
    def __init__(self, work):
        self.work = work

    def events(self, name):
        lines = (self.work / "events").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def await_events(self, name, count):
        deadline = time.monotonic() + 300
        while len(self.events(name)) < count:
            if time.monotonic() > deadline:
                sys.exit(f"no {name} event has come:\n{(self.work / 'log').read_text()[-2000:]}")
            time.sleep(0.02)

    def pid_of(self, rank):
        return next(event["pid"] for event in self.events("start") if event["rank"] == rank)

    def longest_pause_after(self, start):
        """Less the time of an ordinary iteration."""
        lines = (self.work / "log").read_text().split("\n")[:-1]
        times = [float(line.split()[2]) for line in lines if line.startswith("step ")]
        gaps = [(end, end - begin) for begin, end in zip(times, times[1:], strict=False)]
        longest = max(gap for end, gap in gaps if end > start)
        return longest - statistics.median(gap for _, gap in gaps)


@contextlib.contextmanager
def running(work, megabytes, *flags):
    (work / "events").write_text("")
    (work / "gate").unlink(missing_ok=True)
    command = ["resil", "run", "--mpirun-args", "--bind-to none", "-n", "2", "--spares", "1"]
    command += ["--recovery", "global", "--transfer", "wait", "--every", "1h", "--events", "events"]
    with open(work / "log", "w") as log:
        process = subprocess.Popen(
            [*command, *flags, "./program", str(megabytes)],
            cwd=work,
            stdin=subprocess.DEVNULL,
            stderr=log,
        )
    try:
        job = Job(work)
        job.await_events("checkpoint", 1)
        yield job
        (work / "gate").touch()
        if process.wait(300) != 0:
            sys.exit((work / "log").read_text()[-2000:])
    finally:
        process.send_signal(signal.SIGHUP)
        process.wait()


def pause(work, megabytes, moves):
    with running(work, megabytes) as job:
        # The images are touched for the first time in these.
        for _ in range(WARM_CHECKPOINTS):
            measure.run(["resil", "checkpoint"], work)
        time.sleep(0.1)
        start = time.monotonic()
        if moves:
            measure.run(["resil", "evacuate", "--rank", 1], work)
        else:
            os.kill(job.pid_of(1), signal.SIGKILL)
        job.await_events("move" if moves else "recovery", 2)
        time.sleep(0.2)
        return job.longest_pause_after(start)


def watching_share(work):
    """Of all threads of rank 0 but the main one, which includes MPI's own."""

    def seconds_of(pid):
        tasks = [task for task in Path(f"/proc/{pid}/task").iterdir() if task.name != str(pid)]
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    with running(work, 1) as job:
        before, start = seconds_of(job.pid_of(0)), time.monotonic()
        time.sleep(20)
        return (seconds_of(job.pid_of(0)) - before) / (time.monotonic() - start)


def seconds_to_replace_frozen(work):
    with running(work, 1, "--freeze-limit", "2s") as job:
        time.sleep(0.5)
        start = time.monotonic()
        os.kill(job.pid_of(1), signal.SIGSTOP)
        job.await_events("recovery", 2)
        return time.monotonic() - start


def main():
    parser = measure.make_parser(__doc__, pairs=5)
    parser.add_argument("--megabytes", type=measure.positive, default=256, help="for each rank")
    options = parser.parse_args()
    measure.set_up_environment(options)
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        measure.run(["resilcc", "-O2", Path(__file__).with_suffix(".c"), "-o", "program"], work)
        pairs = measure.interleave(
            lambda: pause(work, options.megabytes, moves=False),
            lambda: pause(work, options.megabytes, moves=True),
            options.pairs,
        )
        print("The longest pause of a move, over that of a recovery")
        measure.report("", pairs, float, PAUSE_TARGET, ("recovery", "move"))
        print(f"Watching takes {watching_share(work):.3%} of a core; target {SHARE_TARGET:.1%}")
        times = [seconds_to_replace_frozen(work) for _ in range(options.pairs)]
        print(
            f"A frozen rank is replaced after {min(times):.1f} to {max(times):.1f} s with "
            f"--freeze-limit 2s; target {FREEZE_TARGET_SECONDS} s"
        )


if __name__ == "__main__":
    main()
