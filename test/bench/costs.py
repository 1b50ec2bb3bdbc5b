#!/usr/bin/env python3
"""What checkpoints, recovery and the wrappers cost, over the same done by hand on 2 ranks."""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import measure

# With fewer slots than processes, Open MPI would yield in every wait, whatever it is told.
UNBOUND = ["--bind-to", "none", "--host", "localhost:9"]


class Bench:
    def __init__(self, work, options):
        self.work = work
        self.pairs = options.pairs
        self.megabytes = options.megabytes
        self.peers = options.peer or []
        self.results = []
        source = Path(__file__).with_suffix(".c")
        measure.run(["mpicc", "-O2", source, "-o", "plain"], work)
        measure.run(["resilcc", "-O2", source, "-o", "resilient"], work)

    def figures(self, command):
        output = measure.run(command, self.work).output
        return {name: float(value) for name, value in map(str.split, output.splitlines())}

    def plain(self, *workload):
        return self.figures(["mpirun", *UNBOUND, "-n", 2, "./plain", *workload])

    def command(self, flags, workload):
        words = ["resil", "run", "--mpirun-args", " ".join(UNBOUND), "-n", 2, "--events", "events"]
        return [*map(str, [*words, *flags.split(), "./resilient", *workload])]

    def events(self, name):
        lines = (self.work / "events").read_text().splitlines()
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def resil(self, flags, *workload):
        figures = self.figures(self.command(flags, workload))
        if writes := self.events("file")[3:]:
            figures["write"] = statistics.median(event["seconds"] for event in writes)
        if failures := self.events("failure"):
            resumed = max(event["time"] for event in self.events("recovery"))
            set_up = self.events("replay")[0]["seconds"]
            figures["recovery"] = resumed - failures[0]["time"] - set_up
        return figures

    def report(self, label, pairs, target):
        print(label)
        measure.report("", pairs, float, target, ("baseline", "Resil"))
        self.note(label, [ours / theirs for theirs, ours in pairs], target)

    def note(self, label, ratios, target):
        if target:
            self.results.append((label, ratios, target))

    def compare(self, flags, workload, *rows, baseline=None):
        """A row is a label, the baseline's figure, Resil's figure and the target."""
        runs = measure.interleave(
            baseline or (lambda: self.plain(*workload)),
            lambda: self.resil(flags, *workload),
            self.pairs,
        )
        for label, theirs, ours, target in rows:
            self.report(label, [(plain[theirs], resil[ours]) for plain, resil in runs], target)


PARTNERS = "--spares 1 --recovery global --every 1"
FILES = "--dir checkpoints --every 1"


# The ranks have a core each, and a yield would hide the time of a message.
@mock.patch.dict(os.environ, OMPI_MCA_mpi_yield_when_idle="0")
def calls(bench):
    quiet = "--spares 1 --every 1h --recovery"
    row = ("Ping-pong of 8 bytes, default level", "calls", "calls", 1.1)
    bench.compare("--spares 1 --every 1h", ["ping-pong"], row)
    for level, target in (("global", None), ("local", 1.5)):
        row = (f"Ping-pong of 8 bytes, {level} recovery", "calls", "calls", target)
        bench.compare(f"{quiet} {level}", ["ping-pong"], row)
    tolerant = ["mpirun", *UNBOUND, "--with-ft", "ulfm", "-n", 2, "./plain", "ping-pong"]
    row = ("Ping-pong, global recovery, over plain MPI with ULFM", "calls", "calls", None)
    bench.compare(f"{quiet} global", ["ping-pong"], row, baseline=lambda: bench.figures(tolerant))
    bench.compare(f"{quiet} global", ["malloc"], ("malloc and free", "calls", "calls", 1.1))


def commits(bench):
    everything, tenth = ["array", bench.megabytes, 100], ["array", bench.megabytes, 10]
    bench.compare(
        PARTNERS,
        everything,
        ("Pause, all changed, over memcpy", "memcpy", "pause", 1.15),
        ("Commit, all changed, over hand-written", "checkpoint", "checkpoint", 0.9),
    )
    row = ("Commit, a tenth changed, over hand-written", "checkpoint", "checkpoint", 0.25)
    bench.compare(PARTNERS, tenth, row)
    for flags in ("--transfer wait", "--transfer lean", "--parity 2", "--memory 16M"):
        row = (f"Commit with {flags}, over hand-written", "checkpoint", "checkpoint", None)
        bench.compare(f"{PARTNERS} {flags}", everything, row)


def memory(bench):
    for name, flags, target in (
        ("partners, overlapped", "", None),
        ("partners, lean", "--transfer lean", 3.1),
        ("parity of 8", "-n 8 --parity 8 --retries 0", 1.6),
        ("images on disk", "--memory 16M", 0.1),
    ):
        figures = bench.resil(f"{PARTNERS} {flags}", "array", bench.megabytes, 100)
        ratio = figures["extra"] / (bench.megabytes << 20)
        print(f"Extra memory with {name}: {ratio:.2f}" + (f"; target {target}" if target else ""))
        bench.note(f"Extra memory with {name}", [ratio], target)


def recovery(bench):
    row = ("Recovery less set-up, over one transfer", "transfer", "recovery", 1.8)
    bench.compare(f"{PARTNERS} --kill 1@3", ["array", bench.megabytes, 100], row)


def files(bench):
    with mock.patch.dict(os.environ, COSTS_WRITE="1"):
        bench.compare(
            FILES,
            ["array", bench.megabytes, 100],
            ("Pause for a file, over memcpy", "memcpy", "pause", None),
            ("A durable file, over write and fsync", "write", "write", 1.25),
        )


PEER_TARGETS = {"Fenix": 0.5, "FTI": 0.15, "VeloC": 1.0, "SCR": 1.0}


def peers(bench):
    for name, command in bench.peers:
        is_in_memory = name == "Fenix"
        label, ours = ("Commit", "checkpoint") if is_in_memory else ("Pause for a file", "pause")
        with mock.patch.dict(os.environ, {} if is_in_memory else {"COSTS_WRITE": "1"}):
            bench.compare(
                PARTNERS if is_in_memory else FILES,
                ["array", bench.megabytes, 100],
                (f"{label}, over {name}", "checkpoint", ours, PEER_TARGETS[name]),
                baseline=lambda command=command: bench.figures([command, bench.megabytes]),
            )


def blocks(bench):
    bench.compare(
        PARTNERS,
        ["list", 1000000],
        ("A million linked blocks: pause, over a walk and copy", "pause", "pause", 3),
    )


def growth(bench):
    for unit, small, large in (
        (
            "bytes",
            ["array", bench.megabytes // 10, 100],
            ["array", bench.megabytes // 10 * 10, 100],
        ),
        ("blocks", ["list", 100000], ["list", 1000000]),
    ):
        runs = measure.interleave(
            lambda small=small: bench.resil(PARTNERS, *small),
            lambda large=large: bench.resil(PARTNERS, *large),
            bench.pairs,
        )
        times = [(first["checkpoint"], second["checkpoint"]) for first, second in runs]
        bench.report(f"Ten times the {unit}", times, 12)
        print(f"  memory: {runs[0][1]['memory'] / runs[0][0]['memory']:.1f} times; target 12")


def spare(bench):
    def seconds_of(pid):
        tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    (bench.work / "events").write_text("")
    command = bench.command(PARTNERS, ["array", 1, 100])
    environment = {**os.environ, "COSTS_WRITE": "1"}
    with subprocess.Popen(
        command,
        cwd=bench.work,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as job:
        while job.poll() is None and not bench.events("checkpoint"):
            time.sleep(0.1)
        ranks = {event["pid"] for event in bench.events("start")}
        launcher = Path(f"/proc/{min(ranks)}/stat").read_text().rpartition(")")[2].split()[1]
        lists = Path(f"/proc/{launcher}/task").glob("*/children")
        (waiting,) = {int(pid) for path in lists for pid in path.read_text().split()} - ranks
        before, start = seconds_of(waiting), time.perf_counter()
        time.sleep(5)
        share = (seconds_of(waiting) - before) / (time.perf_counter() - start)
        job.communicate(timeout=measure.TIME_LIMIT_SECONDS)
    print(f"A waiting spare takes {share:.2%} of a core; target 1%")
    bench.note("A waiting spare, of a core", [share], 0.01)


PARTS = {
    part.__name__: part
    for part in (calls, commits, memory, recovery, files, peers, blocks, growth, spare)
}


def peer(text):
    name, _, command = text.partition("=")
    if name not in PEER_TARGETS or not command:
        raise argparse.ArgumentTypeError(f"expected NAME=PROGRAM for {', '.join(PEER_TARGETS)}")
    return name, Path(command).resolve()


def main():
    parser = measure.make_parser(__doc__, pairs=5)
    parser.add_argument("--megabytes", type=measure.positive, default=256, help="for each rank")
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument(
        "--peer",
        action="append",
        type=peer,
        metavar="NAME=PROGRAM",
        help="runs the `array` workload with that library: takes megabytes, and prints "
        "`checkpoint SECONDS`; may be repeated",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="needs Matplotlib")
    options = parser.parse_args()
    draw = importlib.import_module("plot").draw if options.plot else None
    measure.set_up_environment(options)
    # Under the build, since the system's temporary directory may be in memory.
    with tempfile.TemporaryDirectory(dir=options.build.resolve()) as work:
        bench = Bench(Path(work), options)
        for name in options.only or PARTS:
            PARTS[name](bench)
    if draw:
        draw(bench.results, options.plot)


if __name__ == "__main__":
    main()
