"""Answers each command that appears in its folder, with what the shared files now say."""

import ctypes
import importlib
import os
import sys
import time
from pathlib import Path

shared, mailbox = Path(sys.argv[1]), Path(sys.argv[2])
sys.path.insert(0, str(shared))


def module(name):
    importlib.invalidate_caches()
    sys.modules.pop(name, None)
    try:
        return importlib.import_module(name).value
    except ImportError:
        return "absent"


def library(name):
    function = ctypes.CDLL(shared / name).plugin
    function.restype = ctypes.c_char_p
    return function().decode()


def is_copy(name):
    with open(shared / name) as file:
        return (
            "resil-stage-"
            in os.popen(f"env -u LD_PRELOAD readlink /proc/{os.getpid()}/fd/{file.fileno()}").read()
        )


order = mailbox / f"order-{os.environ['OMPI_COMM_WORLD_RANK']}"
while not (mailbox / "end").exists():
    if order.exists():
        order.with_suffix(".answer").write_text(str(eval(order.read_text())))
        order.unlink()
    time.sleep(0.01)
