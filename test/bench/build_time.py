#!/usr/bin/env python3
"""The time to build through the wrapper, over the plain build's. By default, of the examples.

Given a directory, it times `make` in a copy of it, with CC, CXX and FC set to the wrappers. In an
argument for make, {cc}, {cxx} and {fc} stand for them: `'MPICXX={cxx} -DUSE_MPI=1'`.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import measure

WALL_TARGET, CPU_TARGET = 1.3, 1.5


def build(directory, command, **wrappers):
    with tempfile.TemporaryDirectory() as work:
        copy = Path(work) / "copy"
        shutil.copytree(directory, copy, ignore=shutil.ignore_patterns(".git", "*.o"))
        words = command
        for name, wrapper in wrappers.items():
            words = [word.replace(f"{{{name}}}", wrapper) for word in words]
        return measure.run(words, copy)


def compare(directory, command, options):
    pairs = measure.interleave(
        lambda: build(directory, command, cc="mpicc", cxx="mpicxx", fc="mpifort"),
        lambda: build(directory, command, cc="resilcc", cxx="resilcxx", fc="resilfc"),
        options.pairs,
    )
    print(f"{directory.name}, {options.cc}: {' '.join(command)}; medians of {options.pairs} pairs")
    measure.report("wall", pairs, lambda run: run.wall, WALL_TARGET)
    measure.report("CPU", pairs, lambda run: run.cpu, CPU_TARGET)


def write_terms(count):
    terms = "+".join("i" * count)
    loop = f"#pragma resil loop\nfor (int i = 0; i < 9; i++) s += {terms};"
    return f"int main() {{\nlong s = 0;\n{loop}\n}}"


def write_structs(count):
    return "\n".join(f"struct s{i} {{ int a; double *p; }} g{i};" for i in range(count))


def compare_growth(name, write, count, options):
    with tempfile.TemporaryDirectory() as work:
        Path(work, "small.c").write_text(write(count))
        Path(work, "large.c").write_text(write(10 * count))
        pairs = measure.interleave(
            lambda: measure.run(["resilcc", "-c", "small.c"], work),
            lambda: measure.run(["resilcc", "-c", "large.c"], work),
            options.pairs,
        )
    print(f"Ten times {count} {name}")
    measure.report("CPU", pairs, lambda run: run.cpu, 12, ("small", "large"))


def main():
    parser = measure.make_parser(__doc__, pairs=5)
    parser.add_argument("directory", nargs="?", type=Path)
    parser.add_argument("make_arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    measure.set_up_environment(options)

    make = ["make", "CC={cc}", "CXX={cxx}", "FC={fc}"]
    if options.directory:
        if not options.directory.is_dir():
            sys.exit(f"{options.directory} is not a directory; name the one to run make in")
        compare(options.directory.resolve(), make + options.make_arguments, options)
        return
    examples = measure.SOURCE_DIR / "examples"
    compare(examples / "heat", [*make, "--always-make"], options)
    compare(examples / "heat-fortran", [*make, "--always-make"], options)
    compare(examples / "particles", [*make, "--always-make"], options)
    md_sources = sorted(source.name for source in (examples / "md").glob("*.cpp"))
    compare(examples / "md", ["{cxx}", "-O2", "-g", "-std=c++17", *md_sources], options)
    compare_growth("terms", write_terms, 2000, options)
    compare_growth("structs", write_structs, 1000, options)


if __name__ == "__main__":
    main()
