#!/usr/bin/env python3
"""Kills random programs of file, stream and process calls, and compares each with its plain build.

It fails unless every program recovers with the plain build's status, output and directory tree.
"""

import argparse
import collections
import contextlib
import hashlib
import os
import re
import resource
import shlex
import shutil
import signal
import stat
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import campaign
import libc_programs
import programs
from libc_programs import Flags, Program
from verdicts import level_of, went_back_too_far

SUPPORT_DIR = Path(__file__).resolve().parent / "Inputs/libc"
GOOD_OUTCOMES = ("recovered", "repeatable")


@dataclass(frozen=True)
class Product:
    status: int | None  # None for a hang
    output: dict[str, list[str]]
    tree: dict[str, str]


@dataclass(frozen=True)
class Verdict:
    outcome: str
    detail: str = ""


def describe_tree(root: Path) -> dict[str, str]:
    tree, first_names = {}, {}
    for path in sorted(root.rglob("*")):
        name, status = str(path.relative_to(root)), path.lstat()
        words = [stat.filemode(status.st_mode)]
        if stat.S_ISLNK(status.st_mode):
            words.append(f"to {os.readlink(path)}")
        elif stat.S_ISREG(status.st_mode):
            words.append(f"{status.st_size} bytes {hashlib.sha1(path.read_bytes()).hexdigest()}")
        if first_names.setdefault(status.st_ino, name) != name:
            words.append(f"linked with {first_names[status.st_ino]}")
        tree[name] = ", ".join(words)
    return tree


def lines_by_rank(output: str) -> dict[str, list[str]]:
    lines = collections.defaultdict(list)
    for line in output.splitlines():
        lines[line[:6] if line.startswith("rank ") else "no rank"].append(line)
    return dict(lines)


def first_difference(wanted: dict, got: dict) -> str:
    key = min(key for key in wanted | got if wanted.get(key) != got.get(key))
    if isinstance(wanted.get(key, got.get(key)), str):
        return f"{key} is {got.get(key, 'absent')}, not {wanted.get(key, 'absent')}"
    pairs = zip([*wanted.get(key, []), None], [*got.get(key, []), None], strict=False)
    return next(f"printed {ours!r}, not {theirs!r}" for theirs, ours in pairs if theirs != ours)


def first_wrong_result(folder: Path) -> str:
    """The traces also hold what was replayed, repeated, or rolled back."""
    plain, ours = (
        path.read_text().splitlines() if path.exists() else []
        for path in (folder / "plain/trace", folder / "other/trace")
    )
    wanted = dict(line.split(": ", 1) for line in plain)
    for line in ours:
        place, _, result = line.partition(": ")
        if wanted.get(place) != result:
            return f"{place} is {result}; the plain build has {wanted.get(place)}"
    return ""


def flaw_in_recovery(program: Program, events: list[dict], is_marked: bool) -> str:
    if not (is_marked or any(event["event"] == "kill" for event in events)):
        return "NOT KILLED"
    if program.kill_step == -1:
        return ""
    returns = [event for event in events if event["event"] in ("recovery", "resume")]
    # The newest checkpoint may still be on its way, and the other rank may lag by an iteration.
    has_checkpoint = (program.kill_step or 0) >= 2 * program.every + 2
    for event in events[: events.index(returns[0])] if returns else events:
        if event["event"] == "relaunch":
            break
        has_checkpoint |= event["event"] == "file" and event["iteration"] > 0
    if not returns:
        return "STARTED OVER" if has_checkpoint or program.level != "relaunch" else ""
    is_at_start = has_checkpoint and any(event["iteration"] == 0 for event in returns)
    return "STARTED OVER" if is_at_start or went_back_too_far(events) else ""


def resil_launcher(program: Program, directory: Path) -> list[object]:
    command = ["resil", "run", "-n", 2, "--every", program.every, "--recovery", program.level]
    if program.level != "relaunch":
        command += ["--spares", 1, "--transfer", program.transfer, "--repair-limit", "20s"]
    else:
        command += ["--dir", directory / "checkpoints", "--retries", 1]
    return [*command, *program.kill_flags, "--events", directory / "events"]


def wait_or_end(job: subprocess.Popen, seconds: int) -> int | None:
    """Returns None for a job that had to be ended."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        return job.wait(seconds)
    for number in (signal.SIGTERM, signal.SIGKILL):
        job.send_signal(number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            job.wait(10)
    return None


class Campaign:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work
        self.wrappers = ["mpi"] if options.plain else ["mpi", "resil"]
        self.once = campaign.Once()

    def compile(self, wrapper: str, source: Path, flags: Sequence[str], output: Path) -> Path:
        compiler = wrapper + ("cxx" if source.suffix == ".cpp" else "cc")
        common = ["-D_GNU_SOURCE", "-frounding-math", "-w", f"-I{SUPPORT_DIR}"]
        subprocess.run([compiler, *common, *flags, "-c", source, "-o", output], check=True)
        return output

    def support_object(self, wrapper: str, source: Path, flags: Flags) -> Path:
        output = self.work / "support" / f"{source.stem}.{wrapper}{''.join(flags.compiling)}.o"
        output.parent.mkdir(exist_ok=True)
        return self.once(output, lambda: self.compile(wrapper, source, flags.compiling, output))

    def build(self, batch: Sequence[Program], folder: Path) -> Path:
        """Leaves an executable for each wrapper in the folder."""
        flags = batch[0].flags
        source = programs.fresh_directory(folder) / "programs.c"
        source.write_text(libc_programs.source_of(batch))
        support = sorted(SUPPORT_DIR.glob("*.c*" if flags.is_cxx else "*.c"))

        def link(wrapper: str) -> None:
            objects = [self.support_object(wrapper, each, flags) for each in support]
            objects.append(self.compile(wrapper, source, ["-O0"], folder / f"{wrapper}.o"))
            linker = wrapper + ("cxx" if flags.is_cxx else "cc")
            command = [linker, *objects, *flags.linking, "-lm", "-o", folder / wrapper]
            subprocess.run(command, check=True)

        with ThreadPoolExecutor() as pool:
            list(pool.map(link, self.wrappers))
        return folder

    def launch(self, program: Program, built: Path, directory: Path, is_plain: bool) -> Product:
        files = programs.fresh_directory(directory / "files")
        libc_programs.write_inputs(program, files)
        if is_plain:
            (directory / "died").mkdir()
            command = ["mpirun", "-n", 2, built / "mpi"]
        else:
            command = [*resil_launcher(program, directory), built / "resil"]
        words = [str(word) for word in [*command, program.seed, directory]]
        (directory / "command").write_text(shlex.join(words) + "\n")
        with open(directory / "out", "wb") as out, open(directory / "err", "wb") as err:
            job = subprocess.Popen(
                words, cwd=files, stdin=subprocess.DEVNULL, stdout=out, stderr=err, umask=0o22
            )
        status = wait_or_end(job, self.options.seconds)
        output = lines_by_rank((directory / "out").read_text(errors="replace"))
        return Product(status, output, describe_tree(files))

    def judge(self, program: Program, built: Path, folder: Path) -> Verdict:
        programs.fresh_directory(folder)
        (folder / "program.c").write_text(libc_programs.source_of([program]))
        wanted = self.launch(program, built, folder / "plain", is_plain=True)
        if wanted.status != 0:
            return Verdict("THE PLAIN BUILD FAILED", f"status {wanted.status}")
        other = folder / "other"
        got = self.launch(program, built, other, is_plain=self.options.plain)
        events = programs.read_events(other / "events")
        if got.status is None:
            return Verdict("HANG")
        if got.status != wanted.status:
            said = re.findall(r"resil: (.*)", (other / "err").read_text(errors="replace"))
            causes = [event["text"] for event in events if event["event"] == "fatal"] or said[-1:]
            return Verdict("ENDED", f"status {got.status}: {''.join(causes[:1])}")
        if got.output != wanted.output:
            return Verdict("WRONG OUTPUT", first_difference(wanted.output, got.output))
        if got.tree != wanted.tree:
            return Verdict("WRONG FILES", first_difference(wanted.tree, got.tree))
        if self.options.plain:
            return Verdict("repeatable")
        if flaw := flaw_in_recovery(program, events, (other / "died").exists()):
            return Verdict(flaw)
        was_relaunched = any(event["event"] == "relaunch" for event in events)
        level = "relaunch" if was_relaunched else level_of(events)
        return Verdict("recovered", f"asked for {program.level}, got {level.split(': no log')[0]}")

    def run(self, program: Program, batch: Sequence[Program]) -> Verdict:
        place = self.work / f"batch{batch[0].seed}"
        built = self.once(place, lambda: self.build(batch, place))
        folder = self.work / f"seed{program.seed}"
        verdict = self.judge(program, built, folder)
        if verdict.outcome in GOOD_OUTCOMES:
            shutil.rmtree(folder)
        else:
            self.report(program, verdict, folder)
        return verdict

    def report(self, program: Program, verdict: Verdict, folder: Path) -> None:
        options = self.options
        replay = [sys.argv[0], "--build", options.build, "--seed", program.seed, "--runs", 1]
        replay += [f"--without={name}" for name in options.without] + ["--plain"] * options.plain
        flags = " ".join(program.flags.compiling + program.flags.linking)
        lines = [f"seed {program.seed}: {verdict.outcome} ({program.level}, {flags})"]
        lines += [verdict.detail, first_wrong_result(folder), f"kept in {folder}"]
        lines += [f"replay: {shlex.join(map(str, replay))} [--shrink]"]
        print("\n  ".join(filter(None, lines)), flush=True)

    def shrink(self, program: Program, outcome: str) -> None:
        """Drops ever shorter stretches of statements, as long as the outcome stays the same."""
        folder = programs.fresh_directory(self.work / f"seed{program.seed}-shrunk")

        def judge(candidate: Program, name: str) -> Verdict:
            built = self.build([candidate], folder / f"{name}-build")
            return self.judge(candidate, built, folder / name)

        length = len(program.statements)
        while length > 1:
            length, start = (length + 1) // 2, 0
            while start < len(program.statements):
                dropped = range(start, start + length)
                kept = [
                    each
                    for index, each in enumerate(program.statements)
                    if each.is_kill or index not in dropped
                ]
                is_shorter = len(kept) < len(program.statements)
                if is_shorter and judge(program.keeping(kept), "trial").outcome == outcome:
                    program = program.keeping(kept)
                else:
                    start += length
        self.report(program, judge(program, "smallest"), folder / "smallest")
        print(libc_programs.source_of([program]), flush=True)


def common_parser(description: str, runs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=programs.SOURCE_DIR / "build")
    parser.add_argument("--work", type=Path, help="is emptied, and keeps the runs that fail")
    parser.add_argument("--seed", type=int, default=1, help="the first; each run has the next")
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--jobs", type=int, default=campaign.JOBS, help="runs at a time")
    parser.add_argument("--seconds", type=int, default=campaign.SECONDS_TO_HANG, help="to a hang")
    return parser


def set_up(options: argparse.Namespace, name: str) -> Path:
    """Sets the environment, and returns the empty directory to work in."""
    campaign.set_up_environment(options.build.resolve())
    os.environ["LC_ALL"] = "C"
    return programs.fresh_directory((options.work or options.build / name).resolve())


def parse_options() -> argparse.Namespace:
    parser = common_parser(__doc__, runs=2000)
    parser.add_argument("--shrink", action="store_true", help="make each failing program small")
    parser.add_argument("--also", type=int, nargs="+", default=[], metavar="SEED")
    parser.add_argument("--plain", action="store_true", help="compare two plain runs instead")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=libc_programs.OMITTABLE,
        metavar="NAME",
        help="leave out an operation, a family of them, before_init, turns or set_up_kills",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    work = set_up(options, "libc-chaos")

    seeds = [*range(options.seed, options.seed + options.runs), *options.also]
    drawn = [libc_programs.draw(seed, options.without) for seed in seeds]
    batches = collections.defaultdict(list)
    for program in drawn:
        batches[program.seed // libc_programs.SEEDS_IN_BATCH].append(program)
    runner = Campaign(options, work)
    with ThreadPoolExecutor(options.jobs) as pool:
        pending = [pool.submit(runner.run, one, each) for each in batches.values() for one in each]
    verdicts = [future.result() for future in pending]

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{len(drawn)} programs, {usage.ru_utime + usage.ru_stime:.0f} CPU seconds")
    for outcome, count in collections.Counter(each.outcome for each in verdicts).most_common():
        print(f"{count:6} {outcome}")
    levels = collections.Counter(each.detail for each in verdicts if each.outcome == "recovered")
    for level, count in sorted(levels.items()):
        print(f"{count:8} {level}")
    failures = [
        (program, verdict.outcome)
        for program, verdict in zip(drawn, verdicts, strict=True)
        if verdict.outcome not in GOOD_OUTCOMES
    ]
    for program, outcome in failures if options.shrink else []:
        runner.shrink(program, outcome)
    if failures:
        sys.exit(f"the campaign has failed; see {work}")


if __name__ == "__main__":
    main()
