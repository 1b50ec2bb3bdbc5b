# ruff: noqa: F403, F405 (Spack's recipes import its whole language)
from pathlib import Path

from spack.package import *

CHECKOUT = Path(__file__).resolve().parents[5]


class Resil(CMakePackage):
    """Makes MPI programs survive dead processes and nodes, with one added line."""

    git = CHECKOUT.as_uri()

    license("MIT")

    version("main", branch="main")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("mpi", type=("build", "link", "run"))
    depends_on("llvm@19,22 +clang +llvm_dylib")
    for library in ("cjson", "elfutils", "isa-l", "libsodium", "xxhash", "zstd"):
        depends_on(library)

    def cmake_args(self):
        return [
            self.define("RESIL_TESTS", False),
            self.define("RESIL_LLVM_MAJOR", str(self.spec["llvm"].version.up_to(1))),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx),
        ]
