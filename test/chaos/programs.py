"""The programs of the campaign, built both ways, and what their plain builds leave behind."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Program:
    sources: tuple[str, ...]
    ranks: tuple[int, ...] = (2, 3, 4, 5)
    arguments: tuple[str, ...] = ()
    iterations: int = 20

    @property
    def name(self) -> str:
        return Path(self.sources[0]).stem


PROGRAMS = [
    Program(("examples/heat/heat.c",), arguments=("96", "40"), iterations=40),
    Program(
        ("examples/particles/particles.c", "examples/particles/list.c"),
        arguments=("300", "40"),
        iterations=40,
    ),
    Program(("test/recover/changing-files.c",)),
    Program(("test/recover/communicators.c",), ranks=(4,)),
    Program(("test/recover/few-changes.c",)),
    Program(("test/recover/in-transit.c",)),
    Program(("test/recover/linked-list.c",)),
    Program(("test/recover/locks.c",)),
    Program(("test/recover/mpi-io.c",)),
    Program(("test/recover/realloc.c",)),
    Program(("test/recover/regions.c",)),
    Program(("test/recover/swapped-buffers.c",)),
    Program(("test/recover/uneven-exits.c",), ranks=(3, 4), iterations=120),
    Program(("test/recover/windows.c",)),
    Program(("test/cxx/classes.cpp",)),
    Program(("test/cxx/exceptions.cpp",)),
]

LOCAL_PROGRAMS = [
    Program(("test/local/choices.c",), ranks=(4,)),
    Program(("test/local/collectives.c",), ranks=(5,)),
    Program(("test/local/files.c",)),
    Program(("test/local/halo.c",)),
    Program(("test/local/made-in-the-loop.c",), ranks=(4,)),
    Program(("test/local/nodes.c",), ranks=(2, 4)),
]


@dataclass(frozen=True)
class Product:
    """What a run has printed and written. Only results are compared; other lines hold timings."""

    results: list[bytes]
    line_count: int
    files: dict[str, bytes]


def product_of(output: bytes, directory: Path) -> Product:
    lines = output.splitlines()
    return Product(
        sorted(line for line in lines if line.startswith(b"result")),
        len(lines),
        {
            str(path.relative_to(directory)): path.read_bytes() if path.is_file() else b"directory"
            for path in directory.rglob("*")
        },
    )


def read_events(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def fresh_directory(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def build(program: Program, work: Path) -> None:
    is_cxx = program.sources[0].endswith(".cpp")
    sources = [SOURCE_DIR / source for source in program.sources]
    for wrapper, suffix in (("mpi", ".plain"), ("resil", "")):
        compiler = wrapper + ("cxx" if is_cxx else "cc")
        output = work / (program.name + suffix)
        subprocess.run([compiler, "-O2", "-g", "-w", *sources, "-lm", "-o", output], check=True)


def run_plain(program: Program, ranks: int, work: Path) -> Product:
    directory = fresh_directory(work / f"{program.name}.{ranks}.plain-files")
    command = ["mpirun", "-n", str(ranks), work / f"{program.name}.plain", *program.arguments]
    run = subprocess.run(
        command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
    )
    run.check_returncode()
    return product_of(run.stdout, directory)
