#!/usr/bin/env python3
"""The messages and bytes that each rank sends as the job grows. Fails if those of a checkpoint
grow faster than the logarithm of the number of ranks."""

import argparse
import itertools
import json
import math
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import measure

# The first three images go whole, so the counted checkpoints come after them.
FIRST_STEP, LAST_STEP = 4, 12
VICTIM = 1
# The last doubling of the job may add this many times what an earlier one did, and one more.
TOLERANCE = 1.5
# For smaller jobs, Open MPI's barrier is linear.
SMALLEST_CHECKED = 8


class Sent(NamedTuple):
    messages: float
    size: float

    def since(self, earlier: "Sent", times: int = 1) -> "Sent":
        return Sent((self.messages - earlier.messages) / times, (self.size - earlier.size) / times)


class Line(NamedTuple):
    """A line of scaling_counter.c."""

    kind: str
    steps: int
    sent: Sent


# For one measure: by the size of the job, what each rank has sent.
Table = dict[int, list[Sent]]


class Job:
    """One run, with the lines of each process."""

    def __init__(self, work: Path, ranks: int, flags: list[str], steps: int, quiet: int) -> None:
        launch = f"--bind-to none -x LD_PRELOAD={work / 'counter.so'}"
        command = ["resil", "run", "--mpirun-args", launch, "-n", ranks, "--spares", 1]
        command += ["--events", "events", "--trust", "counter.so", *flags]
        command += [work / "scaling", steps, quiet]
        directory = Path(tempfile.mkdtemp(dir=work))
        measure.run(command, directory)
        self.events = list(map(json.loads, (directory / "events").read_text().splitlines()))
        lines = {int(path.suffix[1:]): read_lines(path) for path in directory.glob("counts.*")}
        if not all(rank in lines and lines[rank][0].sent.messages for rank in range(ranks)):
            sys.exit("no messages were counted; this needs Open MPI 5 with pml ob1 and btl sm")
        self.ranks = [lines.pop(rank) for rank in range(ranks)]
        self.spares = list(lines.values())

    def start_up(self) -> list[Sent]:
        return [lines[0].sent for lines in self.ranks]

    def checkpoint(self) -> list[Sent]:
        return [
            lines[round_after(lines, LAST_STEP)].sent.since(
                lines[round_after(lines, FIRST_STEP)].sent, LAST_STEP - FIRST_STEP
            )
            for lines in self.ranks
        ]

    def planning_round(self) -> list[Sent]:
        firsts = [round_after(lines, FIRST_STEP) for lines in self.ranks]
        return [
            lines[i + 1].sent.since(lines[i].sent)
            for lines, i in zip(self.ranks, firsts, strict=True)
        ]

    def recovery(self, level: str) -> list[Sent]:
        """From the first revoke to the next round. The replacement stands for the lost rank."""
        levels = {event["level"] for event in self.events if event["event"] == "recovery"}
        if levels != {level}:
            sys.exit(f"expected a {level} recovery, and saw {sorted(levels)}")
        replacement = max(self.spares, key=len)
        sent = []
        for lines in [*self.ranks[:VICTIM], replacement, *self.ranks[VICTIM + 1 :]]:
            revoke = [line.kind for line in lines].index("revoke")
            sent.append(lines[revoke + 1].sent.since(lines[revoke].sent))
        return sent


def read_lines(path: Path) -> list[Line]:
    return [
        Line(kind, int(steps), Sent(int(messages), int(size)))
        for kind, steps, messages, size in map(str.split, path.read_text().splitlines())
    ]


def round_after(lines: list[Line], steps: int) -> int:
    """A rank has sent all of one round when it posts the next, so counts are exact there."""
    return next(i for i, line in enumerate(lines) if line.kind == "round" and line.steps >= steps)


def count(work: Path, ranks: int, extra: list[str]) -> Iterator[tuple[str, list[Sent]]]:
    def run(flags: str, steps: int, quiet: int) -> Job:
        return Job(work, ranks, [*flags.split(), *extra], steps, quiet)

    death = LAST_STEP + 2
    for level in ("global", "local"):
        job = run(f"--recovery {level} --every 1 --kill {VICTIM}@{death}", death + 3, death - 1)
        yield f"Start-up, {level}", job.start_up()
        yield f"Checkpoint, {level}", job.checkpoint()
        yield f"Recovery, {level}", job.recovery(level)
    yield "Planning round", run("--recovery global --every 1h", 64, 64).planning_round()
    job = run("--recovery global --every 1 --dir checkpoints", death, death)
    yield "Checkpoint, with a file", job.checkpoint()


def print_table(label: str, table: Table) -> None:
    print(f"{label}\n  ranks  messages: greatest     mean  bytes: greatest       mean")
    for ranks, sent in table.items():
        messages, sizes = zip(*sent, strict=True)
        print(
            f"  {ranks:5} {max(messages):19.1f} {statistics.mean(messages):8.1f}"
            f" {max(sizes):16.0f} {statistics.mean(sizes):10.0f}"
        )


def outgrows_logarithm(values: dict[int, float]) -> bool:
    """A logarithm gains the same from each doubling, whatever constant is added to it."""
    *earlier, last = (
        (values[large] - values[small]) / math.log2(large / small)
        for small, large in itertools.pairwise(values)
    )
    return last > TOLERANCE * max(min(earlier), 1) + 1


def excesses(label: str, table: Table) -> Iterator[str]:
    table = {ranks: sent for ranks, sent in table.items() if ranks >= SMALLEST_CHECKED}
    messages = {ranks: max(each.messages for each in sent) for ranks, sent in table.items()}
    sizes = {ranks: max(each.size for each in sent) for ranks, sent in table.items()}
    for unit, values in (("messages", messages), ("bytes", sizes)):
        if outgrows_logarithm(values):
            yield f"{label}: the {unit} grow faster than the logarithm"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--build", type=Path, default=measure.SOURCE_DIR / "build", help="Resil's build"
    )
    parser.add_argument(
        "--ranks",
        type=lambda text: sorted(set(map(measure.positive, text.split(",")))),
        default="4,8,16,32,64",
        help="the sizes of the job (default %(default)s)",
    )
    parser.add_argument("flags", nargs="*", help="for `resil run`, after --")
    parser.set_defaults(cc="gcc")
    options = parser.parse_args()
    if options.ranks[0] <= VICTIM:
        parser.error(f"--ranks: a job needs at least {VICTIM + 1} ranks")
    return options


def main() -> None:
    options = parse_options()
    measure.set_up_environment(options)
    tables: dict[str, Table] = {}
    with tempfile.TemporaryDirectory() as name:
        work, here = Path(name), Path(__file__).resolve().parent
        library = ["-D_GNU_SOURCE", "-shared", "-fPIC", here / "scaling_counter.c"]
        measure.run(["mpicc", "-O2", *library, "-o", "counter.so"], work)
        measure.run(["resilcc", "-O2", here / "scaling.c", "-o", "scaling"], work)
        for ranks in options.ranks:
            for label, sent in count(work, ranks, options.flags):
                tables.setdefault(label, {})[ranks] = sent
    for label in sorted(tables):
        print_table(label, tables[label])
    if sum(ranks >= SMALLEST_CHECKED for ranks in options.ranks) < 3:
        print(f"Growth is not checked: that needs three sizes of {SMALLEST_CHECKED} ranks or more")
        return
    checked = [label for label in tables if label.startswith(("Checkpoint", "Planning"))]
    if faults := [fault for label in checked for fault in excesses(label, tables[label])]:
        sys.exit("\n".join(faults))
    print("Checkpoints and planning rounds grow no faster than the logarithm")


if __name__ == "__main__":
    main()
