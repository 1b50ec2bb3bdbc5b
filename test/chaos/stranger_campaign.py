#!/usr/bin/env python3
"""Stops jobs, changes their directories as a stranger would, and resumes them.

It fails if a byte of the stranger's is lost, or if a resume gives neither the plain build's result
nor a refusal that names the file and changes nothing.
"""

import argparse
import collections
import contextlib
import functools
import os
import random
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import campaign
import libc_campaign
import programs
import stranger_changes
from libc_campaign import Verdict, describe_tree, first_difference
from stranger_changes import CHECKPOINTS, LINE, USES, Change, Stranger

PROGRAM = programs.Program(("test/files/Inputs/file_user.c",))
GOOD_OUTCOMES = ("resumed", "resumed, with a copy kept", "refused")
KILLS = ("kill", "kill under mpirun", "SIGKILL")
STOPS = ("time limit", "SIGTERM")
STOPPED_STATUS = 75
EVERY = 4
# A checkpoint past the start is committed by then, and two steps or more follow the newest.
LAST_STEPS = (10, 11, 14, 15, 18, 19)
SEEDS_WITH_SAME_USES = 10


@dataclass(frozen=True)
class Plan:
    seed: int
    uses: list[str]
    ending: str
    step: int
    victim: int

    @property
    def mark(self) -> bytes:
        return f"<a stranger's line {self.seed}>".ljust(LINE - 1, "#").encode() + b"\n"


def draw(seed: int, without: list[str]) -> Plan:
    mix, choice = random.Random(f"uses {seed // SEEDS_WITH_SAME_USES}"), random.Random(seed)
    uses = [use for use in mix.sample(list(USES), mix.randint(3, 9)) if use not in without]
    ending = choice.choice(KILLS + STOPS)
    return Plan(seed, uses, ending, choice.choice(LAST_STEPS), choice.randrange(2))


def descendants(pid: int) -> list[int]:
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += map(int, listing.read_text().split())
    return [pid, *(each for child in children for each in descendants(child))]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def lasting_tree(root: Path) -> dict[str, str]:
    """Leaves out the lock and the record, which belong to one launch."""
    passing = ("resil-lock-", "resil-record", ".resil-record-")
    tree = describe_tree(root)
    return {name: tree[name] for name in tree if not Path(name).name.startswith(passing)}


def program_files(root: Path) -> dict[str, bytes]:
    files = {str(path.relative_to(root)): path for path in root.rglob("*") if path.is_file()}
    own = (f"{CHECKPOINTS}/", ".resil-")
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(own)}


def is_plain_but_for(mark: bytes, plain: bytes | None, got: bytes | None) -> bool:
    """The mark may have come between the program's bytes, or have taken the place of some."""
    if plain == got or got is None or mark not in got:
        return plain == got
    before, _, after = got.partition(mark)
    plain = plain or b""
    return plain in (before + after, before + plain[len(before) :][: len(mark)] + after)


class Launch:
    """One start of a job. Its command, output and events are kept beside its directory."""

    def __init__(self, name: str, command: list[object], root: Path, **variables: object) -> None:
        self.out, self.err, self.events, script = (
            root.with_name(f"{name}.{suffix}") for suffix in ("out", "err", "events", "command")
        )
        variables |= {"RESIL_EVENTS": self.events, "TMPDIR": root.parent}
        settings = {key: str(value) for key, value in variables.items()}
        words, deck = list(map(str, command)), root / USES["stdin"]
        script.write_text(shlex.join([*map("=".join, settings.items()), *words]) + "\n")
        with (
            open(deck if deck.exists() else os.devnull, "rb") as source,
            open(self.out, "wb") as out,
            open(self.err, "wb") as err,
        ):
            self.job = subprocess.Popen(
                words, cwd=root, env=os.environ | settings, stdin=source, stdout=out, stderr=err
            )

    def said(self) -> str:
        return self.err.read_text(errors="replace")

    def iterations(self, kind: str) -> list[int]:
        events = programs.read_events(self.events)
        return [event["iteration"] for event in events if event["event"] == kind]


class Campaign:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work
        self.program = work / PROGRAM.name
        self.once = campaign.Once()

    def wait_until(self, is_so: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self.options.seconds
        while not is_so() and time.monotonic() < deadline:
            time.sleep(0.01)

    def run_plain(self, plan: Plan) -> tuple[str, dict[str, bytes]]:
        root = programs.fresh_directory(self.work / f"plain{plan.seed}/files")
        stranger_changes.write_inputs(plan.uses, root)
        launch = Launch("plain", ["mpirun", "-n", 2, f"{self.program}.plain", *plan.uses], root)
        if libc_campaign.wait_or_end(launch.job, self.options.seconds) != 0:
            raise RuntimeError(f"the plain build has failed in {root}")
        product = launch.out.read_text(), program_files(root)
        shutil.rmtree(root.parent)
        return product

    def start(self, name: str, plan: Plan, root: Path, **variables: object) -> Launch:
        is_bare = plan.ending == "kill under mpirun"
        launcher = ["mpirun"] if is_bare else ["resil", "run", "--retries", 0]
        command = [*launcher, "-n", 2, self.program, *plan.uses]
        return Launch(name, command, root, RESIL_DIR=CHECKPOINTS, RESIL_EVERY=EVERY, **variables)

    def interrupt(self, plan: Plan, root: Path) -> int | None:
        """Returns the number of steps done, or None if the job did not end as planned."""
        variables = {
            "time limit": {"PAUSE_AT": plan.step, "RESIL_TIME_LIMIT": "0.8s"},
            "SIGTERM": {"PAUSE_AT": plan.step},
            "SIGKILL": {"PAUSE_AT": plan.step, "GATE": root.with_name("never")},
        }.get(plan.ending, {"RESIL_KILL": f"{plan.victim}@{plan.step}"})
        launch = self.start("first", plan, root, **variables)
        if plan.ending in ("SIGTERM", "SIGKILL"):
            self.wait_until(lambda: "pausing" in launch.said() or launch.job.poll() is not None)
            if "pausing" not in launch.said():
                libc_campaign.wait_or_end(launch.job, 0)
                return None
            pids = descendants(launch.job.pid) if plan.ending == "SIGKILL" else [launch.job.pid]
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.Signals[plan.ending])
            self.wait_until(lambda: not any(map(is_running, pids)))
        status = libc_campaign.wait_or_end(launch.job, self.options.seconds)
        if plan.ending in STOPS:
            return launch.iterations("stop")[0] if status == STOPPED_STATUS else None
        was_killed = plan.ending == "SIGKILL" or launch.iterations("kill")
        return plan.step if status and was_killed else None

    def judge_resume(self, plan: Plan, change: Change, root: Path) -> Verdict:
        tree, files = lasting_tree(root), program_files(root)
        launch = self.start("second", plan, root)
        status = libc_campaign.wait_or_end(launch.job, self.options.seconds)
        if status is None:
            return Verdict("HANG")
        if status != 0:
            said = "\n  ".join(line for line in launch.said().splitlines() if "resil:" in line)
            if change.must_resume:
                return Verdict("REFUSED A HARMLESS CHANGE", said)
            if (after := lasting_tree(root)) != tree:
                return Verdict("FAILED AND CHANGED FILES", first_difference(tree, after))
            names = [change.name] if change.name else [USES[use] for use in plan.uses]
            is_named = any(name in said for name in names)
            return Verdict("refused" if is_named else "REFUSED WITHOUT THE NAME", said)

        if not (resumed_at := launch.iterations("resume")):
            return Verdict("STARTED OVER")
        output, wanted = self.once(tuple(plan.uses), functools.partial(self.run_plain, plan))
        got, kept = program_files(root), program_files(root / CHECKPOINTS / "resil-kept")
        marks_before, marks_left, marks_kept = (
            sum(content.count(plan.mark) for content in each.values())
            for each in (files, got, kept)
        )
        if marks_left + marks_kept < marks_before and change.last_overwritten < resumed_at[0]:
            return Verdict("LOST A STRANGER'S BYTES", f"resumed at {resumed_at[0]}")
        if change.must_refuse:
            return Verdict("MISSED A CHANGED INPUT")
        if launch.out.read_text() != output:
            return Verdict("WRONG OUTPUT", f"{launch.out.read_text()!r}, not {output!r}")
        wanted = wanted | {name: files[name] for name in change.own_files}
        for name in sorted(wanted | got):
            if not is_plain_but_for(plan.mark, wanted.get(name), got.get(name)):
                sizes = [len(each[name]) if name in each else "no" for each in (got, wanted)]
                return Verdict("WRONG FILES", f"{name}: {sizes[0]} bytes; plain, {sizes[1]}")
        if kept and "resil-kept" not in launch.said():
            return Verdict("KEPT A COPY IN SILENCE")
        return Verdict("resumed, with a copy kept" if kept else "resumed")

    def judge(self, plan: Plan, root: Path) -> tuple[Change, Verdict]:
        stranger_changes.write_inputs(plan.uses, root)
        steps_done = self.interrupt(plan, root)
        if steps_done is None:
            return Change("nothing"), Verdict("NOT STOPPED")
        choice = random.Random(f"stranger {plan.seed}")
        change = Stranger(
            choice, root, plan.uses, steps_done, plan.ending in KILLS, plan.mark
        ).act()
        original = describe_tree(root) if change.copy else None
        verdict = self.judge_resume(plan, change, change.copy or root)
        if original and (after := describe_tree(root)) != original:
            verdict = Verdict("A COPY CHANGED THE ORIGINAL", first_difference(original, after))
        return change, verdict

    def run(self, plan: Plan) -> tuple[Change, Verdict]:
        folder = self.work / f"seed{plan.seed}"
        change, verdict = self.judge(plan, programs.fresh_directory(folder / "files"))
        if verdict.outcome in GOOD_OUTCOMES:
            shutil.rmtree(folder)
            return change, verdict
        replay = [sys.argv[0], "--build", self.options.build, "--seed", plan.seed, "--runs", 1]
        replay += [f"--without={name}" for name in self.options.without]
        story = ", ".join(filter(None, [plan.ending, change.kind, change.name]))
        lines = [f"seed {plan.seed}: {verdict.outcome} ({story})", verdict.detail]
        lines += [f"kept in {folder}", f"replay: {shlex.join(map(str, replay))}"]
        print("\n  ".join(filter(None, lines)), flush=True)
        return change, verdict


def parse_options() -> argparse.Namespace:
    parser = libc_campaign.common_parser(__doc__, runs=500)
    parser.add_argument(
        "--without", action="append", default=[], choices=USES, help="leave out a use of files"
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    work = libc_campaign.set_up(options, "stranger-chaos")
    programs.build(PROGRAM, work)
    seeds = range(options.seed, options.seed + options.runs)
    plans = [draw(seed, options.without) for seed in seeds]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(Campaign(options, work).run, plans))

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{len(results)} runs, {usage.ru_utime + usage.ru_stime:.0f} CPU seconds")
    outcomes = collections.Counter(verdict.outcome for _, verdict in results)
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
        kinds = (change.kind for change, verdict in results if verdict.outcome == outcome)
        for kind, times in sorted(collections.Counter(kinds).items()):
            print(f"{times:10} {kind}")
    if outcomes.keys() - GOOD_OUTCOMES:
        sys.exit(f"the campaign has failed; see {work}")


if __name__ == "__main__":
    main()
