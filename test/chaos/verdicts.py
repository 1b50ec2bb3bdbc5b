"""What came of a run, and the marks that a campaign must reach. An outcome in capitals fails it."""

import math
import re
from typing import NamedTuple

from faults import Trial

# Most of the rest lose a rank together with its partner, as the seed decides.
SHARE_OF_SEVERAL = 0.8
# The rest are of programs that cannot be logged, or die where no log is kept.
SHARE_OF_LOCAL = 0.25


class Run(NamedTuple):
    status: int | None  # None if it had to be ended
    errors: str
    events: list[dict]
    has_plain_product: bool


class Verdict(NamedTuple):
    deaths: int
    outcome: str
    cause: str = ""
    level: str = ""

    @property
    def is_failure(self) -> bool:
        return self.outcome.isupper()


def named(events: list[dict], name: str) -> list[dict]:
    return [event for event in events if event["event"] == name]


def before(events: list[dict], name: str) -> list[dict]:
    names = [event["event"] for event in events]
    return events[: names.index(name)] if name in names else events


def without_numbers(text: str) -> str:
    return re.sub(r"\d+", "N", text.split(";")[0])


def went_back_too_far(events: list[dict]) -> bool:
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


def level_of(events: list[dict]) -> str:
    levels = {event["level"] for event in named(events, "recovery")}
    causes = [event["text"] for event in named(events, "fallback")]
    if "global" not in levels:
        return "local" if levels else "no rank was lost"
    return "global: " + without_numbers(causes[0] if causes else "no log was kept")


def ranks_down(events: list[dict]) -> set[int]:
    """Those killed and not replaced. Once a replacement goes on, all copies are whole again."""
    down = set()
    for event in events:
        if event["event"] == "kill" and event["rank"] >= 0:
            down.add(event["rank"])
        elif event.get("role") == "replacement":
            down.discard(event["rank"])
    return down


def may_hold_copy(trial: Trial, events: list[dict], holder: int, rank: int) -> bool:
    if not trial.spans_hosts:
        return holder == (rank + 1) % trial.ranks
    # The order of hosts is the runtime's secret, and a spare brings its own.
    hosts = {event["rank"]: event["host"] for event in named(events, "start")}
    has_changed = bool(named(events, "failure") or named(events, "understudy"))
    return holder != rank and (has_changed or hosts[holder] != hosts[rank])


def justifies_end(trial: Trial, events: list[dict], cause: str) -> bool:
    events = before(events, "fatal")
    down = ranks_down(events)
    blamed = re.match(r"rank (\d+) died", cause)
    if not blamed or (rank := int(blamed[1])) not in down:
        return False
    if "no spare is left" in cause:
        return len(named(events, "kill")) + len(named(events, "switch")) > trial.spares
    if len(down) == trial.ranks:
        return True
    if trial.parity:
        members, losses = trial.parity
        groups = 1 if trial.spans_hosts else trial.ranks // members
        in_group = sum(other % groups == rank % groups for other in down)
        return "than parity can rebuild" in cause and in_group > losses
    return "every copy of its state" in cause and any(
        may_hold_copy(trial, events, other, rank) for other in down
    )


def dies_with_units_open(trial: Trial, run: Run) -> bool:
    """After the last agreement, a Fortran rank has yet to write them out. Only a relaunch helps."""
    has_agreed = bool(named(run.events, "finish"))
    return trial.program.is_fortran and has_agreed and "ranks did not finish" in run.errors


def dies_in_a_move(events: list[dict]) -> bool:
    """A move drops the logs, and the second checkpoint after it has surely begun new ones."""
    checkpoints_to_go, has_died = 0.0, False
    for event in before(events, "fallback"):
        has_died |= event["event"] == "kill"
        if event["event"] in ("understudy", "switch"):
            checkpoints_to_go = math.inf
        elif event["event"] == "move":
            checkpoints_to_go = 2
        elif event["event"] == "checkpoint" and not has_died:
            checkpoints_to_go -= 1
    return checkpoints_to_go > 0


def may_die_in_a_commit(trial: Trial, kill: dict, taken: list[dict]) -> bool:
    """Some other rank may still be in one that the victim has left."""
    step = kill.get("step")
    if step in ("time", "commit", "transfer", "overwrite") or not taken:
        return True
    if trial.transfer == "overlap":
        return True
    if step in ("save", "send"):
        return False
    is_frequent = trial.every == "1" or not trial.every.isdigit()
    if step is None:
        return kill["iteration"] - taken[-1]["iteration"] <= 1 or is_frequent
    is_at_end = step in ("leave", "finalize", "finish")
    is_just_after = is_at_end and trial.program.iterations - taken[-1]["iteration"] <= 1
    return is_just_after or is_frequent


def justifies_fall(trial: Trial, events: list[dict]) -> bool:
    """Whether the manual lets this program fall to the global level after its one death."""
    kill, taken = named(events, "kill")[0], named(before(events, "kill"), "checkpoint")
    if not named(events, "fallback"):
        return not taken or not trial.program.is_logged
    in_commit, in_move = may_die_in_a_commit(trial, kill, taken), dies_in_a_move(events)
    allowed = [
        *trial.program.falls_back,
        *["being committed", "no partner has the choices"] * (in_commit or in_move),
        *["no checkpoint has been committed"] * (in_move or (in_commit and len(taken) <= 1)),
        *["after MPI_Finalize", "the job was ending"] * (kill.get("step") in ("time", "finish")),
        # The call that drives a transfer on may be the one to hear of the death.
        *["the failure met MPI_"] * (trial.transfer == "overlap" or in_move),
        *["a rank was moving"] * in_move,
        # A successor has no log either, and may share its host with the other rank.
        *["every rank has to go back"] * (in_move or (trial.fails_by_node and bool(trial.moves))),
        *["cannot be sent again"] * trial.fails_by_node,
    ]
    return all(
        not fall["differs"] and any(re.search(pattern, fall["text"]) for pattern in allowed)
        for fall in named(events, "fallback")
    )


def judge(trial: Trial, run: Run) -> Verdict:
    events = run.events
    deaths = len(named(events, "kill"))
    said = re.findall(r"resil: (.*)", run.errors)
    texts = [event["text"] for event in events if event["event"] in ("fatal", "fallback")]
    late = [text for text in texts + said if re.search("--repair-limit|has stood still", text)]
    if run.status is None or late:
        return Verdict(deaths, "HANG", without_numbers("".join(late[:1])))
    if run.status and dies_with_units_open(trial, run):
        return Verdict(deaths, "ended", "a rank died before its units were written out")
    if run.status:
        cause = "".join([event["text"] for event in named(events, "fatal")][:1] or said[-1:])
        is_justified = deaths > 1 and justifies_end(trial, events, cause)
        return Verdict(deaths, "ended" if is_justified else "ENDED", without_numbers(cause))
    if not run.has_plain_product or went_back_too_far(events):
        return Verdict(deaths, "WRONG")
    if trial.recovery != "local" or not deaths:
        return Verdict(deaths, "recovered")
    level = level_of(events)
    if deaths == 1 and level.startswith("global") and not justifies_fall(trial, events):
        return Verdict(deaths, "NOT LOCAL", level)
    return Verdict(deaths, "recovered", level=level)


def least(share: float, runs: int) -> int:
    """The margin is at least two standard deviations, so that a short campaign can pass too."""
    return math.ceil(share * runs - math.sqrt(runs))


def missed_marks(verdicts: list[Verdict]) -> list[str]:
    missed = []
    if failures := sum(verdict.is_failure for verdict in verdicts):
        missed.append(f"{failures} runs have failed")
    several = [each.outcome == "recovered" for each in verdicts if each.deaths > 1]
    local = [
        each.level == "local"
        for each in verdicts
        if each.deaths == 1 and each.level.startswith(("local", "global"))
    ]
    for runs, share, what in [
        (several, SHARE_OF_SEVERAL, "from several deaths"),
        (local, SHARE_OF_LOCAL, "locally from one death"),
    ]:
        if sum(runs) < (mark := least(share, len(runs))):
            missed.append(f"{sum(runs)} of {len(runs)} recovered {what}, and {mark} must")
    return missed
