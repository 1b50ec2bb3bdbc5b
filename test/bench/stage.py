#!/usr/bin/env python3
"""What staging saves: calls to the shared directory, and time on a slow and a fast file system.

It needs network namespaces, FUSE, strace, and NumPy for the Python that runs it.
"""

import contextlib
import functools
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import measure

LIBRARIES = 500
DIRECTORIES = 4
HOSTS = 16
RANKS_ON_HOST = 4
PROCESSES = HOSTS * RANKS_ON_HOST
HOSTS_TOOL = measure.SOURCE_DIR / "test/support/hosts"


def make_libraries(shared):
    """One library is built, and the others differ from it in the name of their function."""
    (shared / "one.c").write_text("int f000(void) { static int calls; return ++calls; }\n")
    measure.run(["gcc", "-O2", "-fPIC", "-c", "one.c"], shared)
    flags = []
    for index in range(LIBRARIES):
        directory = shared / f"lib{index % DIRECTORIES}"
        directory.mkdir(exist_ok=True)
        code = (shared / "one.o").read_bytes().replace(b"f000", b"f%03d" % index)
        (shared / "next.o").write_bytes(code)
        measure.run(["ld", "-shared", "next.o", "-o", directory / f"lib{index}.so"], shared)
        flags += [f"-L{directory}"] * (index < DIRECTORIES) + [f"-l{index}"]
    names = [f"f{index:03}()" for index in range(LIBRARIES)]
    source = f"int {', '.join(names)}; int main() {{ return {' + '.join(names)} != {LIBRARIES}; }}"
    (shared / "main.c").write_text(source)
    path = ":".join(f"$ORIGIN/lib{index}" for index in range(DIRECTORIES))
    measure.run(["gcc", "main.c", *flags, f"-Wl,-rpath,{path}", "-o", "program"], shared)


def make_python(shared):
    """A whole installation, with the times of its files, so that their bytecode stays valid."""
    numpy = importlib.util.find_spec("numpy")
    if not numpy:
        sys.exit(f"{sys.executable} has no NumPy; install it, or run this with another Python")
    standard = Path(sysconfig.get_path("stdlib"))
    skipped = shutil.ignore_patterns("test", "tests", "site-packages", "config-*")
    shutil.copytree(standard, shared / "python/lib" / standard.name, ignore=skipped)
    shutil.copytree(
        Path(numpy.origin).parent, shared / "python/lib" / standard.name / "numpy", ignore=skipped
    )
    (shared / "python/bin").mkdir()
    shutil.copy2(sys.executable, shared / "python/bin/python3")
    measure.run(programs(shared)["NumPy"], shared)


def programs(shared):
    check = f"import numpy; assert numpy.__file__.startswith({str(shared)!r})"
    return {
        "libraries": [shared / "program"],
        "NumPy": [shared / "python/bin/python3", "-c", check],
    }


def command(shared, name, hosts, is_staged, processes=None):
    processes = processes or hosts * RANKS_ON_HOST
    names = ",".join(f"host{index}:{processes // hosts}" for index in range(hosts))
    # Under strace a run can outlast the lease, and each renewal checks every file once more.
    staging = ["resil", "stage", "--stage-lease", "1h", "--stage-shared", shared, "--"] * is_staged
    launcher = ["mpirun", "--host", names, "-n", processes]
    return [*staging, *launcher, *programs(shared)[name]]


def count_calls(shared, *job):
    trace = shared.parent / "trace"
    tracer = ["strace", "-f", "--seccomp-bpf", "--trace=%file", "--quiet=all", "-o", trace]
    measure.run([*tracer, *command(shared, *job)], shared.parent)
    call = re.compile(rf'^\d+ +\w+\(([^"\n]*, )?"{re.escape(str(shared))}', re.MULTILINE)
    return len(call.findall(trace.read_text(errors="replace")))


@contextlib.contextmanager
def slow_view(shared):
    view = Path(tempfile.mkdtemp(dir=shared.parent))
    with subprocess.Popen([shared.parent / "slow_files", shared, view]) as server:
        while not os.path.ismount(view):
            if server.poll() is not None:
                sys.exit("FUSE cannot be mounted; run this as root")
            time.sleep(0.05)
        try:
            yield view
        finally:
            server.terminate()


def seconds_when_slow(shared, name, is_staged):
    with slow_view(shared) as view:
        return measure.run(command(view, name, HOSTS, is_staged), shared.parent).wall


def report_server_memory(shared):
    """The servers' own pages, which leaves out the index: that is part of the cache."""
    script = 'for p in $(pgrep -x resil-stager); do grep -E "^Rss(Anon|File)" /proc/$p/status; done'
    words = command(shared, "libraries", HOSTS, True)
    words[-1:] = [
        "sh",
        "-c",
        f'"$0" && if [ $OMPI_COMM_WORLD_RANK = 0 ]; then {script}; fi',
        words[-1],
    ]
    sizes = [int(size) for size in re.findall(r"\d+", measure.run(words, shared.parent).output)]
    largest = max(map(sum, zip(sizes[::2], sizes[1::2], strict=True)))
    print(f"The largest server takes {largest / 1024:.1f} MB; target 15")


def calls(shared, name, _pairs):
    counts = [count_calls(shared, name, hosts, True) for hosts in (1, 4, HOSTS)]
    plain = count_calls(shared, name, HOSTS, False)
    print(f"  {counts} calls on 1, 4 and {HOSTS} hosts; {plain} unstaged on {HOSTS}")
    print(f"  {plain / counts[-1]:.0f} times fewer; target 50")


def slow(shared, name, _pairs):
    pair = [seconds_when_slow(shared, name, is_staged) for is_staged in (False, True)]
    measure.report("slow", [pair], float, 0.2, ("plain", "staged"))


def fast(shared, name, pairs):
    """On one host too, since sixteen servers on the same cores cost what a cluster would not."""
    for hosts in (HOSTS, 1):
        words = [command(shared, name, hosts, is_staged, PROCESSES) for is_staged in (False, True)]
        runs = measure.interleave(
            *(functools.partial(measure.run, each, shared.parent) for each in words), pairs
        )
        measure.report(f"fast, {hosts}", runs, lambda run: run.wall, 1.2, ("plain", "staged"))


PARTS = {part.__name__: part for part in (calls, slow, fast)}


def main():
    parser = measure.make_parser(__doc__, pairs=3)
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    options = parser.parse_args()
    measure.set_up_environment(options)
    if not shutil.which("on-host"):
        os.execv(HOSTS_TOOL, [HOSTS_TOOL, str(HOSTS), sys.executable, "-u", *sys.argv])
    with tempfile.TemporaryDirectory(dir=options.build.resolve()) as work:
        shared = Path(work) / "shared"
        shared.mkdir()
        source = Path(__file__).with_name("slow_files.c")
        measure.run(["gcc", "-O2", "-D_GNU_SOURCE", source, "-lfuse3", "-o", "slow_files"], work)
        make_libraries(shared)
        make_python(shared)
        report_server_memory(shared)
        for name in programs(shared):
            print(name)
            for part in options.only or PARTS:
                PARTS[part](shared, name, options.pairs)


if __name__ == "__main__":
    main()
