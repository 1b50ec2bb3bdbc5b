#!/usr/bin/env python3
"""Local recovery over global rollback: the cost of logging, and what one failure wastes."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import measure

LOGGING_TARGET = 1.03
WASTE_TARGET = 0.25
INTERVALS = 10
LEVELS = ("global", "local")


def build(work):
    examples = measure.SOURCE_DIR / "examples"
    measure.run(["resilcc", "-O2", examples / "heat/heat.c", "-o", "heat"], work)
    measure.run(["resilcxx", "-O2", *examples.glob("md/*.cpp"), "-o", "md"], work)


def command(ranks, level, *rest):
    # A job with a spare has more processes than cores, and Open MPI then binds none of them.
    words = ["resil", "run", "--mpirun-args", "--bind-to none", "-n", ranks, "--spares", 1]
    words += ["--events", "events", *(["--recovery", level] if level else []), *rest]
    return [str(word) for word in words]


def events_in(work):
    return [json.loads(line) for line in (work / "events").read_text().splitlines()]


def results_in(output):
    return [line for line in output.splitlines() if line.startswith("result")]


def compare(label, run_at, pairs, target):
    """`run_at` gives seconds and results for a level."""
    runs = measure.interleave(lambda: run_at(LEVELS[0]), lambda: run_at(LEVELS[1]), pairs)
    if any(first[1] != second[1] for first, second in runs):
        sys.exit("the two levels printed different results")
    measure.report(label, runs, lambda run: run[0], target, LEVELS)


def run_undisturbed(work, level, program):
    """The time is from the first checkpoint to the end."""
    run = measure.run(command(2, level, "--every", program[-1] // INTERVALS, *program), work)
    events = events_in(work)
    times = {event["event"]: event["time"] for event in reversed(events) if event["rank"] == 0}
    return times["finish"] - times["checkpoint"], results_in(run.output)


def own_measure(work, program):
    run_undisturbed(work, None, program)
    return [event["why"] for event in events_in(work) if event["event"] == "level"][-1]


def cpu_seconds_below(pid):
    """Of a process and all its descendants, living or dead."""
    try:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    children = " ".join(lists).split()
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds_below, children))


def cpu_seconds_at(event, job, work):
    while job.poll() is None and f'"{event}"' not in (work / "events").read_text():
        time.sleep(0.002)
    # A process that ends during a count may be missed.
    return max(cpu_seconds_below(job.pid) for _ in range(3))


def run_killed(work, level, ranks, program):
    """A rank dies before the last step, so all processor time from then to the end is waste."""
    steps = int(program[-1])
    (work / "events").write_text("")
    words = command(ranks, level, "--every", "1h", "--kill", f"1@{steps - 1}", *program)
    job = subprocess.Popen(
        ["timeout", "--foreground", str(measure.TIME_LIMIT_SECONDS), *words],
        cwd=work,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    until_death = cpu_seconds_at("kill", job, work)
    until_end = cpu_seconds_at("finish", job, work)
    output, errors = job.communicate()
    recoveries = re.findall(r'"role":"\w+","level":"(\w+)"', (work / "events").read_text())
    if job.returncode or recoveries != [level] * ranks:
        sys.exit(f"{errors}{' '.join(words)} did not recover at that level")
    return until_end - until_death, results_in(output)


def main():
    parser = measure.make_parser(__doc__, pairs=41)
    parser.add_argument("--ranks", type=measure.positive, default=8, help="for the failure")
    options = parser.parse_args()
    measure.set_up_environment(options)
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        build(work)
        print(f"No failure, 2 ranks, {options.cc} -O2; medians of {options.pairs} pairs")
        for program in (["./heat", 1024, 2000], ["./md", 3000]):
            compare(
                program[0][2:],
                lambda level, program=program: run_undisturbed(work, level, program),
                options.pairs,
                LOGGING_TARGET,
            )
            print(f"  {'':<10} by the runtime's own clock, {own_measure(work, program)}")
        pairs = max(1, options.pairs // 8)
        print(f"Processor time lost to a failure, {options.ranks} ranks; medians of {pairs} pairs")
        for program in (["./heat", 2048, 2000], ["./md", 3000]):
            compare(
                program[0][2:],
                lambda level, program=program: run_killed(work, level, options.ranks, program),
                pairs,
                WASTE_TARGET,
            )


if __name__ == "__main__":
    main()
