"""What a stranger does to the directory of a stopped job of test/files/Inputs/file_user.c."""

import random
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

LINE = 32
SNAPSHOTS = 3
MESH_LINES = 1 << 17
CHECKPOINTS = "checkpoints"
# For each argument of the program, its file.
INPUTS = {"deck": "deck.in", "mesh": "mesh.in", "stdin": "stdin.in", "forcing": "forcing.in"}
LOGS = {
    name: f"{name}.log"
    for name in ("written", "appended", "reopened", "full-path", "shared", "child")
}
TABLES = {"table": "table.dat", "mapped": "mapped.dat", "control": "control.txt"}
OUTPUTS = LOGS | TABLES | {"state": "state.txt", "history": "history.dat"}
FOLDERS = {"snapshots": "snapshots", "notes": "notes"}
USES = INPUTS | OUTPUTS | FOLDERS


def write_inputs(uses: list[str], root: Path) -> None:
    lengths = {"deck": 2, "mesh": MESH_LINES, "stdin": 1, "forcing": 40} | dict.fromkeys(TABLES, 16)
    for use in lengths.keys() & uses:
        lines = b"".join(b"%-31d\n" % number for number in range(min(lengths[use], 64)))
        (root / USES[use]).write_bytes(lines * max(1, lengths[use] // 64))


@dataclass
class Change:
    kind: str
    name: str = ""  # of the file concerned
    must_resume: bool = False
    must_refuse: bool = False
    # The step in which the plain program overwrites or removes the mark, if it does.
    last_overwritten: int = -1
    own_files: list[str] = field(default_factory=list)  # are kept as the stranger left them
    copy: Path | None = None  # where the job resumes


@dataclass
class Stranger:
    choice: random.Random
    root: Path
    uses: list[str]
    steps_done: int
    has_run_on: bool  # past its last checkpoint
    mark: bytes

    def pick(self, files: dict[str, str]) -> str | None:
        names = [files[use] for use in self.uses if use in files]
        return self.choice.choice(names) if names else None

    def alter(self, name: str, how: str, offset: int) -> Change:
        path, change = self.root / name, Change(how, name)
        if how in ("append", "edit"):
            with open(path, "ab" if how == "append" else "r+b") as file:
                file.seek(offset)
                file.write(self.mark)
        elif how == "truncate":
            path.write_bytes(path.read_bytes()[: LINE // 2])
        elif how == "overwrite":
            path.write_bytes(self.mark * (path.stat().st_size // LINE + 1))
        elif how == "replace":
            (self.root / "new").write_bytes(self.mark * max(1, path.stat().st_size // LINE))
            (self.root / "new").rename(path)
        elif how == "move":
            change.own_files = [path.rename(self.root / "moved").name]
        else:
            path.unlink()
        return change

    def nothing(self) -> Change:
        return Change("nothing", must_resume=True)

    def touch(self) -> Change | None:
        if name := self.pick(INPUTS):
            (self.root / name).touch()
            return Change("touch an input", name, must_resume=True)
        return None

    def copy_input(self) -> Change | None:
        if name := self.pick(INPUTS):
            shutil.copy(self.root / name, self.root / "new").rename(self.root / name)
            return Change("copy an input", name, must_resume=True)
        return None

    def grow_input(self) -> Change | None:
        if name := self.pick(INPUTS):
            self.alter(name, "append", 0)
            # Set-up has read the others to their ends, so it has seen their sizes.
            is_harmless = name == INPUTS["forcing"]
            return Change("grow an input", name, must_resume=is_harmless, own_files=[name])
        return None

    def add_file(self) -> Change:
        folder = self.pick(FOLDERS) if self.choice.random() < 0.8 else None
        name = f"{folder}/remarks" if folder else "remarks"
        (self.root / name).write_bytes(self.mark)
        return Change("add a file", name, must_resume=True, own_files=[name])

    def copy_directory(self) -> Change:
        flag, copy = self.choice.choice(["-a", "-r"]), self.root.with_name("copy")
        subprocess.run(["cp", flag, self.root, copy], check=True)
        return Change(f"cp {flag}", must_resume=flag == "-a", copy=copy)

    def change_input(self) -> Change | None:
        if not (name := self.pick(INPUTS)):
            return None
        ways = ["edit", "truncate", "replace"] + ["delete", "move"] * (name != INPUTS["stdin"])
        line = self.choice.randrange(MESH_LINES) if name == INPUTS["mesh"] else 0
        how = self.choice.choice(ways)
        self.alter(name, how, line * LINE)
        name = "standard input" if name == INPUTS["stdin"] else name
        return Change(f"{how} an input", name, must_refuse=True)

    def change_output(self) -> Change | None:
        if not (name := self.pick(OUTPUTS)):
            return None
        ways = ["append", "edit"]
        # The program reads nothing in this file and writes nothing to it.
        if name != TABLES["control"]:
            ways += ["append", "edit", "truncate", "overwrite", "replace", "delete", "move"]
        how, size = self.choice.choice(ways), (self.root / name).stat().st_size
        # The second half of a table is never used, and the history's first line is rewritten.
        first = size // 2 if name in TABLES.values() else LINE * (name == OUTPUTS["history"])
        offset = self.choice.choice([first, max(first, size - LINE)])
        change = self.alter(name, how, offset)
        change.kind += " an output"
        if name == OUTPUTS["state"]:
            change.last_overwritten = self.steps_done
        elif name in (LOGS["written"], OUTPUTS["history"]) and how in ("append", "edit"):
            line = (size if how == "append" else offset) // LINE
            change.last_overwritten = line if name == LOGS["written"] else (line - 1) // 2
        return change

    def take_name(self) -> Change | None:
        """Writes a file under a name that the job has removed, has just made, or will make."""
        if not (folder := self.pick(FOLDERS)):
            return None
        steps = [self.steps_done] + [self.steps_done - 1] * self.has_run_on
        if folder == "snapshots":
            steps += [self.steps_done - 1 - SNAPSHOTS] * 2
        step = self.choice.choice(steps)
        name = f"{folder}/step-{step}"
        (self.root / name).unlink(missing_ok=True)
        (self.root / name).write_bytes(self.mark)
        removal = step + SNAPSHOTS if folder == "snapshots" else -1
        return Change("take a name", name, last_overwritten=removal)

    def harm_undo_log(self) -> Change | None:
        folder = self.root / CHECKPOINTS / "resil-undo"
        if not (logs := [path for path in sorted(folder.glob("rank-*")) if path.stat().st_size]):
            return None
        log = self.choice.choice(logs)
        content = bytearray(log.read_bytes())
        place = self.choice.randrange(len(content))
        how = self.choice.choice(["delete", "delete the folder of", "truncate", "damage"])
        if how == "delete":
            log.unlink()
        elif how == "truncate":
            log.write_bytes(content[:place])
        elif how == "damage":
            content[place] ^= 1 << self.choice.randrange(8)
            log.write_bytes(content)
        else:
            shutil.rmtree(folder)
        return Change(f"{how} an undo log", folder.name)

    def act(self) -> Change:
        weights: dict[Callable[[], Change | None], int] = {
            self.nothing: 1,
            self.touch: 1,
            self.copy_input: 1,
            self.grow_input: 1,
            self.add_file: 1,
            self.copy_directory: 2,
        }
        # A job that has hardly begun has files that it has yet to read or make.
        if self.steps_done > SNAPSHOTS:
            weights |= {
                self.change_input: 3,
                self.change_output: 8,
                self.take_name: 2,
                self.harm_undo_log: 2,
            }
        while True:
            if change := self.choice.choices(list(weights), list(weights.values()))[0]():
                return change
