"""Turns a seed into a program of file, stream and process calls, and the death that it meets.

The calls are in Inputs/libc/, whose operations.h says how the programs stay free of races.
"""

import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

SEEDS_IN_BATCH = 40  # they have the same flags, and so can share an executable
PHASES = ("before_init", "set_up", "iteration", "after_loop")
LEVELS = ("local", "global", "relaunch")

Draw = Callable[[random.Random], object]


def one_of(*values: object) -> Draw:
    return lambda chance: chance.choice(values)


def below(limit: int) -> Draw:
    return lambda chance: chance.randrange(limit)


def quoted(words: str) -> Draw:
    return one_of(*(f'"{word}"' for word in words.split()))


def open_flags(chance: random.Random) -> str:
    if chance.random() < 0.08:
        return chance.choice(["O_PATH", "O_RDONLY | O_DIRECTORY", "O_RDONLY | O_CREAT"])
    access = chance.choice(["O_RDONLY", "O_WRONLY", "O_WRONLY", "O_RDWR", "O_RDWR"])
    shares = {"O_CLOEXEC": 0.2, "O_NOFOLLOW": 0.1, "O_NONBLOCK": 0.1, "O_NOCTTY": 0.05}
    if access != "O_RDONLY":
        shares |= {"O_CREAT": 0.7, "O_TRUNC": 0.25, "O_APPEND": 0.3, "O_DSYNC": 0.01}
    flags = [access, *(flag for flag, share in shares.items() if chance.random() < share)]
    return " | ".join(flags + ["O_EXCL"] * ("O_CREAT" in flags and chance.random() < 0.15))


SLOT = one_of(0, 0, 0, 1, 1, 2, 3)
# No name or link leads upwards, so a rank stays in its own directory.
FILE = quoted("a a b b c small small large d/a d/b d/f/a e/a link d")
DIRECTORY = quoted("d d e e d/f c")
NAME = quoted("a b c small large d d e d/a d/f e/a link")
LISTED = quoted(". . d e d/f")
MODE = one_of("0700", "0755", "0750", "0777", "0711")  # the owner keeps every right
STREAM_MODE = quoted("r w a r+ w+ a+ wx we rb ab w+x")
BUFFERING = one_of(0, 0, 0, 1, 2, 3)
COUNT = one_of(1, 7, 30, 30, 100, 101, 700, 4096, 5001, 9000)
OFFSET = one_of(0, 0, 3, 50, 200, 4090, 10000, 70000, 1100000)


@dataclass(frozen=True)
class Operation:
    name: str
    weight: int
    arguments: Sequence[Draw] = ()
    opens: bool = False  # fills a slot, so in the loop it runs seldom and the handle lives on


def op(name: str, weight: int, *arguments: Draw) -> Operation:
    return Operation(name, weight, arguments)


def opener(name: str, weight: int, *arguments: Draw) -> Operation:
    return Operation(name, weight, arguments, opens=True)


FAMILIES = {
    "descriptors": [
        opener("open", 6, SLOT, FILE, open_flags, MODE),
        opener("openat", 3, SLOT, SLOT, FILE, open_flags, MODE),
        opener("creat", 1, SLOT, FILE, MODE),
        opener("open_nameless", 3, SLOT, below(4)),
        opener("close", 1, SLOT),
        opener("dup", 3, SLOT, SLOT, below(6)),
        op("read", 6, SLOT, below(4), COUNT, OFFSET),
        op("write", 10, SLOT, below(5), COUNT, OFFSET),
        op("lseek", 3, SLOT, OFFSET, one_of("SEEK_SET", "SEEK_CUR", "SEEK_END")),
        op("resize", 2, SLOT, below(5), OFFSET),
        op("copy", 2, SLOT, SLOT, below(4), COUNT),
        op("fcntl", 1, SLOT, below(3)),
        op("fstat", 2, SLOT),
        op("fchmod", 1, SLOT, MODE),
        op("link_descriptor", 1, SLOT, FILE),
        op("pipe", 2, SLOT, below(8), one_of(1, 10, 33, 200)),
    ],
    "streams": [
        opener("fopen", 4, SLOT, FILE, STREAM_MODE, BUFFERING),
        opener("fopen_private", 3, SLOT, STREAM_MODE, BUFFERING),
        opener("fopen_constant", 2, SLOT, BUFFERING),
        opener("fopen_nameless", 4, SLOT, below(3)),
        opener("fopen_wide", 1, SLOT, below(2)),
        opener("freopen", 1, SLOT, FILE, STREAM_MODE),
        opener("fdopen", 1, SLOT, SLOT),
        opener("fclose", 1, SLOT, FILE),
        opener("redirect_stdout", 1, below(4)),
        op("fwrite", 10, SLOT, below(5), COUNT),
        op("fread", 8, SLOT, below(6), COUNT),
        op("fseek", 3, SLOT, below(4), OFFSET),
        op("fflush", 2, SLOT),
        op("append_line", 2, FILE),
        op("print", 1, below(2)),
    ],
    "names": [
        op("mkdir", 3, DIRECTORY, below(2), MODE),
        op("remove", 3, NAME, below(5)),
        op("remove_tree", 1, DIRECTORY),
        op("rename", 5, NAME, NAME, below(5)),
        op("link", 2, FILE, FILE, below(2)),
        op("symlink", 2, quoted("a b d small missing"), NAME, below(2)),
        op("chmod", 1, NAME, below(2), MODE),
        op("utimes", 1, FILE, below(3)),
        op("truncate", 1, FILE, OFFSET),
        opener("chdir", 1, DIRECTORY, below(4)),
        op("temporary_name", 2, SLOT, below(3), NAME),
        op("append_line", 4, FILE),
        op("stat", 6, NAME, below(8)),
        op("read_file", 3, FILE),
        op("list", 3, LISTED, below(3)),
        opener("opendir", 1, SLOT, LISTED),
        op("readdir", 2, SLOT),
    ],
    "mappings": [
        opener("mmap", 4, SLOT, below(5), FILE),
        opener("munmap", 1, SLOT),
        op("use_mapping", 8, SLOT, OFFSET, one_of(0, 1, 1)),
    ],
    "children": [
        opener("run_child", 4, below(5), below(8), NAME, FILE),
        opener("start_child", 3, SLOT, one_of(1, 1, 2, 2, 3, 4), COUNT),
        opener("collect_child", 1, SLOT, FILE),
        op("use_child", 5, SLOT),
    ],
    "process": [
        op("environment", 3, below(3), below(5)),
        opener("rounding", 1, below(4)),
        opener("locale", 1, below(4)),
        opener("umask", 1, one_of("0", "022", "027", "077")),
        op("signal", 4, below(3), below(7)),
        opener("atexit", 1, below(2)),
        op("strtok", 1),
        op("hsearch", 1, below(7)),
        op("getopt", 1),
        op("rand", 1, below(4)),
    ],
    "c++": [
        op("fstream", 8, SLOT, below(8), COUNT),
        op("fstream_once", 4, FILE, below(4)),
        op("filesystem", 10, NAME, NAME, below(10)),
        opener("function_static", 1),
    ],
}

# Before MPI_Init all processes do the same, so they change no file that has a name. Open MPI's
# start may use strtok and rand.
BEFORE_INIT = [
    op("open", 3, SLOT, FILE, one_of("O_RDONLY"), MODE),
    op("open_nameless", 1, SLOT, below(4)),
    op("read", 3, SLOT, below(4), COUNT, OFFSET),
    op("pipe", 1, SLOT, below(4), one_of(10, 33)),
    op("greet", 1),
    op("fopen", 2, SLOT, FILE, quoted("r"), BUFFERING),
    op("fopen_constant", 1, SLOT, BUFFERING),
    op("fopen_nameless", 1, SLOT, below(3)),
    op("fread", 2, SLOT, below(6), COUNT),
    op("fwrite", 1, SLOT, below(5), COUNT),
    op("stat", 2, NAME, below(8)),
    op("read_file", 1, FILE),
    op("list", 1, LISTED, below(3)),
    op("readdir", 1, SLOT),
    op("mmap", 1, SLOT, below(2), FILE),
    *(each for each in FAMILIES["process"] if each.name not in ("strtok", "rand")),
]
FAMILY_OF = {each.name: family for family, members in FAMILIES.items() for each in members}
FAMILY_OF["greet"] = "descriptors"
OMITTABLE = sorted({*FAMILIES, *FAMILY_OF, "before_init", "turns", "set_up_kills"})


@dataclass(frozen=True)
class Flags:
    is_fortified: bool
    has_large_files: bool
    is_cxx: bool
    has_static_cxx: bool

    @property
    def compiling(self) -> tuple[str, ...]:
        level = ("-O1", "-D_FORTIFY_SOURCE=2") if self.is_fortified else ("-O0",)
        return level + ("-D_FILE_OFFSET_BITS=64",) * self.has_large_files

    @property
    def linking(self) -> tuple[str, ...]:
        return ("-static-libstdc++",) * self.has_static_cxx


@dataclass(frozen=True)
class Statement:
    phase: str
    code: str
    is_kill: bool = False


@dataclass
class Program:
    seed: int
    flags: Flags
    steps: int
    level: str
    every: int
    transfer: str
    has_large_inputs: bool
    statements: list[Statement] = field(default_factory=list)
    kill_flags: list[str] = field(default_factory=list)
    kill_step: int | None = None  # -1 in set-up; None at a step of the protocol

    def keeping(self, statements: list[Statement]) -> "Program":
        return replace(self, statements=statements)


def flags_of(seed: int) -> Flags:
    chance = random.Random(f"flags {seed // SEEDS_IN_BATCH}")
    is_fortified, has_large_files, is_cxx, is_static = (
        chance.random() < share for share in (0.5, 0.5, 0.35, 0.5)
    )
    return Flags(is_fortified, has_large_files, is_cxx, is_cxx and is_static)


def draw_call(chance: random.Random, operations: list[Operation]) -> tuple[Operation, str]:
    [chosen] = chance.choices(operations, [each.weight for each in operations])
    arguments = ", ".join(str(draw(chance)) for draw in chosen.arguments)
    return chosen, f"op_{chosen.name}({arguments});"


def draw_statement(
    chance: random.Random, operations: list[Operation], phase: str, steps: int, has_turns: bool
) -> str:
    kind = chance.random()
    if kind < 0.05:
        return "op_steer();" if phase == "set_up" else "op_exchange();"
    if kind < 0.17 and has_turns:
        calls = " ".join(draw_call(chance, operations)[1] for _ in range(chance.randint(1, 3)))
        owner = chance.choice(["0", "1", "step + 2", "step + 1"])
        code = f"{{ if (begin_turn({owner})) {{ {calls} }} end_turn(); }}"
        is_seldom = "_child" in calls
    else:
        operation, code = draw_call(chance, operations)
        is_seldom = operation.opens
        if chance.random() < 0.2:
            code = f"if (rank == {chance.randrange(2)}) {code}"
    if phase != "iteration" or not (is_seldom or chance.random() < 0.5):
        return code
    period = chance.randint(4, 7) if is_seldom else chance.randint(2, 4)
    conditions = [f"step == {chance.randrange(steps)}"]
    conditions += [f"step % {period} == {chance.randrange(period)}"]
    conditions += [f"step > {chance.randrange(steps)}"] * (not is_seldom)
    return f"if ({chance.choice(conditions)}) {code}"


def draw_kill(chance: random.Random, program: Program, may_be_in_set_up: bool) -> None:
    victim, kind = chance.randrange(2), chance.random()
    step = max(chance.randrange(1, program.steps) for _ in range(2))
    if kind < 0.3:
        program.kill_step = step
        program.kill_flags = [f"--kill={victim}@{step}"]
    elif kind < 0.5:
        points = ["write", "rename"] if program.level == "relaunch" else ["send", "commit"]
        point = chance.choice([*points, "meet", "vote", "save"])
        # One process of each host writes the files.
        victim *= point not in ("write", "rename")
        program.kill_flags = [f"--kill-at={victim}@{point}:{chance.randint(2, 3)}"]
    else:
        is_in_set_up = kind > 0.93 and may_be_in_set_up
        phase, program.kill_step = ("set_up", -1) if is_in_set_up else ("iteration", step)
        code = f"if (rank == {victim} && step == {program.kill_step}) die_once();"
        places = [i for i, each in enumerate(program.statements) if each.phase == phase]
        program.statements.insert(chance.choice(places) + 1, Statement(phase, code, is_kill=True))


def draw(seed: int, omitted: Collection[str] = ()) -> Program:
    chance = random.Random(seed)
    program = Program(
        seed,
        flags_of(seed),
        steps=chance.randint(10, 14),
        level=chance.choice(LEVELS),
        every=chance.choice([1, 2, 3, 3, 4]),
        transfer=chance.choice(["wait", "overlap", "lean"]),
        has_large_inputs=chance.random() < 0.3,
    )
    # With few families, a program's operations meet on the same files and slots.
    families = [family for family in FAMILIES if family not in ("c++", *omitted)]
    families = chance.sample(families, min(len(families), chance.choice([1, 2, 2, 3, 3, 6])))
    families += ["c++"] * (program.flags.is_cxx and "c++" not in omitted)
    operations = [each for name in families for each in FAMILIES[name] if each.name not in omitted]
    early = [each for each in BEFORE_INIT if not {each.name, FAMILY_OF[each.name]} & {*omitted}]
    if early and chance.random() < 0.4 and "before_init" not in omitted:
        for _ in range(chance.randint(1, 5)):
            program.statements.append(Statement("before_init", draw_call(chance, early)[1]))
    has_turns = chance.random() < 0.5 and "turns" not in omitted
    for phase, least, most in (("set_up", 3, 20), ("iteration", 8, 30), ("after_loop", 2, 10)):
        for _ in range(chance.randint(least, most)):
            code = draw_statement(chance, operations, phase, program.steps, has_turns)
            program.statements.append(Statement(phase, code))
    draw_kill(chance, program, "set_up_kills" not in omitted)
    return program


def source_of(batch: Sequence[Program]) -> str:
    lines = ['#include "operations.h"', "", "#include <fcntl.h>", ""]
    rows = []
    for program in batch:
        for phase in PHASES:
            lines.append(f"static void {phase}_{program.seed}(void) {{")
            lines += [f"    {each.code}" for each in program.statements if each.phase == phase]
            lines += ["}", ""]
        functions = ", ".join(f"{phase}_{program.seed}" for phase in PHASES)
        rows.append(f"    {{{program.seed}, {program.steps}, {functions}}},")
    return "\n".join([*lines, "const struct program programs[] = {", *rows, "};", ""])


def write_inputs(program: Program, directory: Path) -> None:
    """Makes the files that exist before the job starts."""
    table = "".join(f"{row} {row * row % 977} entry\n" for row in range(1500))
    (directory / "constant").mkdir()
    for name in ("table", "one", "two", "three"):
        (directory / "constant" / name).write_text(table if name == "table" else name)
    for owner in ("rank0", "rank1", "shared"):
        names = directory / owner / "names"
        (names / "d").mkdir(parents=True)
        (directory / owner / "private").mkdir()
        (names / "small").write_text(owner + table[:300])
        (names / "large").write_text(owner + table * (60 if program.has_large_inputs else 1))
        (names / "d/a").write_text(table[:5000])
        (names / "link").symlink_to("small")
