"""Turns a seed into a job and the deaths that it meets."""

import random
import re
from dataclasses import dataclass, field

from programs import DEVICE_PROGRAMS, LARGE_PROGRAMS, LOCAL_PROGRAMS, PROGRAMS, SOURCE_DIR, Program

HOSTS = 3
STEPS = re.findall(r'"(.*)"', (SOURCE_DIR / "runtime/options/points.def").read_text())
# Only a failure leads to these, or only a replacement or a spare passes them.
REPAIR_STEPS = ["revoke", "shrink", "plan", "regroup", "hand-over", "undo", "restore", "resume"]
REPEATED_STEPS = ["meet", "vote", "save", "send", "commit"]
TRANSFER_STEPS = {"transfer": "overlap", "overwrite": "lean"}  # and a mode that has each
SINGLE_STEPS = ["start", "leave", "finalize", "finish", "exit", "shutdown"]
FILE_STEPS = ["write", "rename", "load"]  # test/files/ kills at these
MOVE_STEPS = ["clone", "ready", "switch"]
ONLINE_STEPS = [step for step in STEPS if step not in FILE_STEPS + MOVE_STEPS]
OTHER_STEPS = ["wait", "replay", "settle", "redo"]
assert {*REPAIR_STEPS, *REPEATED_STEPS, *TRANSFER_STEPS, *SINGLE_STEPS, *OTHER_STEPS} == {
    *ONLINE_STEPS
}


@dataclass
class Trial:
    seed: int
    program: Program
    ranks: int
    spares: int
    every: str
    spans_hosts: bool
    recovery: str
    transfer: str = "wait"
    parity: tuple[int, int] | None = None  # the members of a group, and the losses
    memory: str = ""
    moves: list[str] = field(default_factory=list)
    kills: list[str] = field(default_factory=list)
    # A process, and how far through an undisturbed run's time it dies.
    timed_kills: list[tuple[int, float]] = field(default_factory=list)

    @property
    def fails_by_node(self) -> bool:
        return self.spans_hosts and self.recovery == "local" and self.seed % 3 == 0

    def kill_at(self, process: int, step: str) -> None:
        self.kills.append(f"--kill-at={process}@{step}")

    def kill_in_loop(self, rank: int, iteration: int) -> None:
        self.kills.append(f"--kill={rank}@{iteration}")


def at_any_time(trial: Trial, chance: random.Random) -> None:
    trial.timed_kills.append((chance.randrange(trial.ranks), chance.random()))


def at_a_step(trial: Trial, chance: random.Random) -> None:
    step = chance.choice(REPEATED_STEPS * 2 + SINGLE_STEPS)
    visit = chance.randint(1, 2) if step in REPEATED_STEPS and trial.every.isdigit() else 1
    trial.kill_at(chance.randrange(trial.ranks), f"{step}:{visit}")


def during_a_transfer(trial: Trial, chance: random.Random) -> None:
    step = "overwrite" if trial.transfer == "lean" and chance.random() < 0.5 else "transfer"
    trial.kill_at(chance.randrange(trial.ranks), f"{step}:{chance.randint(1, 3)}")


def of_a_spare(trial: Trial, chance: random.Random) -> None:
    trial.timed_kills.append((trial.ranks + chance.randrange(trial.spares), chance.random()))


def during_a_repair(trial: Trial, chance: random.Random) -> None:
    first = chance.randrange(trial.ranks)
    trial.kill_in_loop(first, chance.randrange(trial.program.iterations))
    second = chance.choice([p for p in range(trial.ranks + trial.spares) if p != first])
    trial.kill_at(second, chance.choice(REPAIR_STEPS + ["redo"] * (trial.recovery == "local")))


def of_the_replacement(trial: Trial, chance: random.Random) -> None:
    trial.kill_in_loop(chance.randrange(trial.ranks), chance.randrange(trial.program.iterations))
    trial.kill_at(trial.ranks, chance.choice([*REPAIR_STEPS, "replay"]))


def two_at_any_time(trial: Trial, chance: random.Random) -> None:
    moment = chance.random()
    for process in chance.sample(range(trial.ranks + trial.spares), 2):
        trial.timed_kills.append((process, moment))
        moment += chance.choice([0, chance.random()])


def of_a_whole_host(trial: Trial, chance: random.Random) -> None:
    moment = chance.random()
    for rank in range(chance.randrange(min(HOSTS, trial.ranks)), trial.ranks, HOSTS):
        trial.timed_kills.append((rank, moment))


def move_a_rank(trial: Trial, chance: random.Random) -> int:
    rank = chance.randrange(trial.ranks)
    trial.moves.append(f"--move={rank}@{chance.randrange(trial.program.iterations // 2)}")
    return rank


def during_a_move(trial: Trial, chance: random.Random) -> None:
    rank = move_a_rank(trial, chance)
    step = chance.choice(MOVE_STEPS + REPAIR_STEPS)
    victims = {"clone": [trial.ranks], "ready": [trial.ranks], "switch": [rank]}
    trial.kill_at(chance.choice(victims.get(step, range(trial.ranks + 1))), step)


FAULTS = [at_any_time] * 8 + [at_a_step] * 4 + [of_a_spare, of_the_replacement]
FAULTS += [during_a_repair] * 3 + [two_at_any_time] * 3 + [during_a_transfer] * 2
FAULTS += [during_a_move] * 3


def draw(seed: int, share_across_hosts: float, recovery: str, kind: str = "") -> Trial:
    chance = random.Random(seed)
    on_host = PROGRAMS + LOCAL_PROGRAMS * (recovery == "local")
    in_fortran = [program for program in PROGRAMS if program.is_fortran]
    kinds = {"devices": DEVICE_PROGRAMS, "fortran": in_fortran, "memory": LARGE_PROGRAMS}
    program = chance.choice(kinds[kind] if kind else on_host)
    trial = Trial(
        seed,
        program,
        ranks=chance.choice(program.ranks),
        spares=chance.randint(2, 3),
        every=chance.choice(["1", "3", "7", "0.002s"]),
        spans_hosts=chance.random() < share_across_hosts and not program.needs_one_host,
        recovery=recovery,
        transfer=chance.choice(["wait", "overlap", "overlap", "lean"]),
    )
    if chance.random() < 0.4:
        members = chance.randint(2, trial.ranks)
        trial.parity = members, chance.randrange(1, members)
    if kind == "memory":
        trial.memory = chance.choice(["1G", "1G", "100M", "80M", "56M", "16M"])
        if chance.random() < 0.6:
            trial.transfer, trial.parity = "", None
    chance.choice(FAULTS + [of_a_whole_host] * 6 * trial.spans_hosts)(trial, chance)
    # Survivors that keep their stacks must cope with the last spare being spent meanwhile.
    victims = [process for process, _ in trial.timed_kills]
    is_single = len(trial.kills) + len(victims) == 1 and max(victims, default=0) < trial.ranks
    if recovery == "local" and is_single:
        trial.spares = chance.randint(1, 2)
    if chance.random() < 0.2:
        move_a_rank(trial, chance)
    trial.spares += len(trial.moves)
    return trial


def at_every_step(name: str, recovery: str, parity: bool) -> list[Trial]:
    """Trials that each lose a process at one named step, and must recover."""
    program = next(program for program in PROGRAMS if program.name == name)
    trials = []
    for step in ONLINE_STEPS:
        if step == "redo" and recovery != "local":
            continue
        trial = Trial(-1 - len(trials), program, 4, 2, "4", spans_hosts=False, recovery=recovery)
        trial.transfer = TRANSFER_STEPS.get(step, "lean" if parity else "wait")
        trial.parity = (4, 2) if parity else None
        if step in [*REPAIR_STEPS, "replay", "wait", "redo"]:
            trial.kill_in_loop(1, 10)
        # Under local recovery no survivor restores.
        is_of_spare = step in ["replay", "wait"] + ["restore", "resume"] * (recovery == "local")
        victim = trial.ranks if is_of_spare else 3
        is_repeated = step in [*REPEATED_STEPS, *TRANSFER_STEPS, "settle"]
        trial.kill_at(victim, step + ":3" * is_repeated)
        trials.append(trial)
    return trials
