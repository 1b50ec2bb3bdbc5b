"""The programs of the campaign, built both ways, and what their plain builds leave behind."""

import json
import platform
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
    # Of local recovery: whether it is possible at all, and the causes for which it may fall back.
    is_logged: bool = True
    falls_back: tuple[str, ...] = ()
    offloads: bool = False
    has_openmp: bool = False
    needs_one_host: bool = False

    @property
    def name(self) -> str:
        return Path(self.sources[0]).name.replace(".f90", "-f90.").split(".")[0]

    @property
    def is_fortran(self) -> bool:
        return self.sources[0].endswith(".f90")

    @property
    def prefix(self) -> list[str]:
        """What each command that builds or runs it begins with."""
        if self.offloads:
            return ["env", "OMPI_CC=clang-19", "OMP_TARGET_OFFLOAD=mandatory", "OMP_NUM_THREADS=1"]
        if self.has_openmp:
            return ["env", "OMP_WAIT_POLICY=passive"]
        return ["with-cuda"] if self.sources[0].endswith(".cu") else []


SHARES_FILES = ("share a file",)
ENTERS_LOOPS = ("entered a loop or a region",)
MAKES_COMMUNICATORS = ("(called|met) MPI_(Cart|Comm|Dist_graph|Graph|Intercomm)_", "an intercomm")
THREADS_MAKE_COMMUNICATORS = ("thread", *MAKES_COMMUNICATORS)
PROBES = ("had probed a message",)
CHOOSES = (*PROBES, "a wildcard receive", "a choice that its partner had not heard of")
SYNCHRONIZES = (*CHOOSES, "a synchronous send")

PROGRAMS = [
    Program(("examples/heat/heat.c",), arguments=("96", "40"), iterations=40),
    Program(
        ("examples/particles/particles.c", "examples/particles/list.c"),
        arguments=("300", "40"),
        iterations=40,
        falls_back=PROBES,
    ),
    Program(("test/recover/changing-files.c",), falls_back=SHARES_FILES),
    Program(("test/recover/communicators.c",), ranks=(4,), falls_back=MAKES_COMMUNICATORS),
    Program(("test/recover/few-changes.c",)),
    Program(("test/recover/in-transit.c",), falls_back=(*CHOOSES, "called MPI_Cancel")),
    Program(("test/recover/linked-list.c",)),
    Program(("test/recover/locks.c",), is_logged=False),
    Program(("test/recover/mpi-io.c",), falls_back=("MPI_File_", *SHARES_FILES)),
    Program(("test/recover/realloc.c",)),
    Program(("test/recover/regions.c",), falls_back=ENTERS_LOOPS),
    Program(("test/recover/swapped-buffers.c",)),
    Program(
        ("test/recover/uneven-exits.c",), ranks=(3, 4), iterations=120, falls_back=ENTERS_LOOPS
    ),
    Program(("test/recover/windows.c",), is_logged=False),
    Program(("test/mpi/shared-window.c",), is_logged=False, needs_one_host=True),
    Program(("test/mpi/synchronous.c",), ranks=(2,), iterations=24, falls_back=SYNCHRONIZES),
    Program(("test/mpi/threads.c",), falls_back=THREADS_MAKE_COMMUNICATORS, has_openmp=True),
    Program(("test/mpi/thread-groups.c",), falls_back=THREADS_MAKE_COMMUNICATORS, has_openmp=True),
    Program(("test/mpi/thread-messages.cpp",)),
    Program(("test/cxx/classes.cpp",)),
    Program(("test/cxx/exceptions.cpp",)),
    Program(("examples/heat-fortran/heat.f90",), arguments=("48", "20")),
    Program(("test/fortran/callers.f90",), falls_back=ENTERS_LOOPS),
    Program(
        ("test/fortran/state.f90",),
        ranks=(2,),
        falls_back=("called MPI_Cancel",),
        has_openmp=True,
    ),
]

LOCAL_PROGRAMS = [
    Program(("test/local/choices.c",), ranks=(4,), falls_back=CHOOSES),
    Program(("test/local/collectives.c",), ranks=(5,)),
    Program(("test/local/files.c",)),
    Program(("test/local/halo.c",)),
    Program(("test/local/made-in-the-loop.c",), ranks=(4,)),
    Program(("test/local/nodes.c",), ranks=(2, 4)),
]


# Large enough for each way of keeping a checkpoint, and for the copies that come late.
LARGE_PROGRAMS = [Program(("test/memory/Inputs/arrays.c",), (2, 3, 4), ("17", "7"), iterations=16)]

DEVICE_PROGRAMS = [
    Program(("examples/wave-cuda/wave.cu",), arguments=("200", "20")),
    Program(("examples/jacobi-offload/jacobi.c",), arguments=("64", "20"), offloads=True),
]


@dataclass(frozen=True)
class Product:
    """What a run has printed and written. Only results are compared; other lines hold timings."""

    results: list[bytes]
    line_count: int
    files: dict[str, bytes]


def product_of(output: bytes, directory: Path) -> Product:
    lines = output.splitlines()
    # A timing differs after a rollback, so `resil run` rightly shows it once more.
    timings = [line for line in lines if line.startswith(b"seconds in the loop")]
    return Product(
        sorted(line for line in lines if line.startswith(b"result")),
        len(lines) - len(timings[1:]),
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


def offloading_flags() -> list[str]:
    libraries = Path(shutil.which("clang-19") or "").resolve().parents[1] / "lib"
    target = f"{platform.machine()}-pc-linux-gnu"
    return ["-fopenmp", f"-fopenmp-targets={target}", f"-Wl,-rpath,{libraries}"]


def build(program: Program, work: Path) -> None:
    is_cxx = program.sources[0].endswith(".cpp")
    sources = [SOURCE_DIR / source for source in program.sources]
    if program.sources[0].endswith(".cu"):
        subprocess.run(["with-cuda", "cuda-build", work / program.name, *sources], check=True)
        return
    for wrapper, suffix, flags in (("mpi", ".plain", ["-O0"]), ("resil", "", ["-O2", "-g"])):
        if program.offloads:
            flags += offloading_flags()
        flags += ["-fopenmp"] * program.has_openmp
        compiler = wrapper + ("cxx" if is_cxx else "cc")
        if program.sources[0].endswith(".f90"):
            compiler = "mpifort" if wrapper == "mpi" else "resilfc"
            flags += ["-J", fresh_directory(work / f"{program.name}.modules")]
        output = work / (program.name + suffix)
        # Fused operations would round otherwise at each level of optimization.
        command = [compiler, *flags, "-ffp-contract=off", "-w", *sources, "-lm", "-o", output]
        subprocess.run([*program.prefix, *command], check=True)


def run_plain(program: Program, ranks: int, work: Path) -> Product:
    directory = fresh_directory(work / f"{program.name}.{ranks}.plain-files")
    command = ["mpirun", "-n", str(ranks), work / f"{program.name}.plain", *program.arguments]
    command = [*program.prefix, *command]
    run = subprocess.run(
        command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
    )
    run.check_returncode()
    return product_of(run.stdout, directory)
