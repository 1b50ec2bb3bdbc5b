# ruff: noqa: F821 (lit defines `config` and `lit_config`)
import os
import platform
import site
import subprocess

support_dir = os.path.join(config.resil_source_dir, "test", "support")
site.addsitedir(support_dir)

from confined_test import ConfinedTest  # noqa: E402

config.name = "Resil"
config.test_format = ConfinedTest(seconds=int(lit_config.params.get("seconds", 240)))
config.suffixes = [".c", ".cpp", ".f", ".f90", ".sh", ".test"]
config.excludes = ["Inputs", "unit", "bench", "support"]
config.test_source_root = os.path.join(config.resil_source_dir, "test")
config.test_exec_root = os.path.join(config.resil_build_dir, "test")

config.substitutions += [
    ("%gcc", config.gcc),
    ("%gxx", config.gxx),
    ("%clangxx", os.path.join(config.llvm_bin_dir, "clang++")),
    ("%clang", os.path.join(config.llvm_bin_dir, "clang")),
    ("%examples", os.path.join(config.resil_source_dir, "examples")),
    ("%build", config.resil_build_dir),
]

config.available_features.add(platform.machine())

if tuple(map(int, platform.release().split(".")[:2])) >= (6, 7):
    config.available_features.add("written-pages")

for mpi in ("openmpi4", "mpich"):
    if os.path.exists(os.path.join(config.resil_build_dir, "mpi", mpi, "bin", "mpicc")):
        config.available_features.add(mpi)
for package in ("mvapich", "intel-mpi"):
    if os.path.isdir(os.path.join(config.resil_source_dir, ".deps", package)):
        config.available_features.add(package)

# PETSc, parallel HDF5 and others, which scripts/install-dependencies gets from conda-forge.
prefix = os.environ.get("RESIL_LIBRARIES_PREFIX", f"{config.resil_source_dir}/.deps/libraries")
if os.path.isdir(prefix):
    config.available_features.add("libraries")
    flags = f"-isystem {prefix}/include -L{prefix}/lib -Wl,-rpath,{prefix}/lib"
    config.substitutions += [("%libraries_prefix", prefix), ("%libraries", flags)]

as_nobody = ["setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups"]
for feature, check in {
    "hosts": [os.path.join(support_dir, "hosts"), "--check"],
    "fuse": ["sh", "-c", "test -w /dev/fuse && pkg-config --exists fuse3"],
    "slurm": [os.path.join(support_dir, "slurm"), "--check"],
    "root": ["unshare", "--mount", *as_nobody, "test", "-x", f"{config.mpi_bin_dir}/mpirun"],
    "memory-cgroup": [os.path.join(support_dir, "with-memory-limit"), "1G", "true"],
    "time-namespaces": ["unshare", "--time", "true"],
}.items():
    if subprocess.run(check, capture_output=True, timeout=60, check=False).returncode == 0:
        config.available_features.add(feature)

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.resil_build_dir, "bin"),
        support_dir,
        config.llvm_bin_dir,
        config.mpi_bin_dir,
        os.environ["PATH"],
    ]
)
config.environment["SOURCE_DIR"] = config.resil_source_dir
config.environment["BUILD_DIR"] = config.resil_build_dir
config.environment["HOME"] = config.test_exec_root
config.environment["LC_ALL"] = "C"
# Many tests count the messages.
config.environment["RESIL_QUIET"] = "1"
# Spares each compilation a second code generation. The suites that test building undo it.
config.environment["RESIL_WARNINGS"] = "front-end"


def read_settings(path):
    with open(os.path.join(config.resil_source_dir, path)) as lines:
        return dict(line.strip().split("=", 1) for line in lines if not line.startswith("#"))


config.quick_start = read_settings("test/support/quick-start.env")
config.environment.update(read_settings("scripts/one-host.env") | config.quick_start)

# For suites whose jobs mark time for seconds: a rank that yields while it waits still takes a core.
# Busy jobs are slower with these.
config.sleeping_waits = {
    "OMPI_MCA_threads_pthreads_yield_strategy": "nanosleep",
    "OMPI_MCA_threads_pthreads_nanosleep_time": "200000",
}
