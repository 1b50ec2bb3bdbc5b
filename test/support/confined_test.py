"""A lit format whose tests have a time limit and leave no process behind.

lit's own limit needs psutil. Here the worker adopts its test's orphans, so everything that the
test started stays among the worker's descendants, whatever process group mpirun puts it in.
"""

import contextlib
import ctypes
import os
import signal
import threading

import lit.formats
import lit.Test

PR_SET_CHILD_SUBREAPER = 36


def children():
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found


def end_descendants():
    while pids := children():
        for pid in pids:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


class ConfinedTest(lit.formats.ShTest):
    def __init__(self, seconds):
        super().__init__(execute_external=True)
        self.seconds = seconds

    def execute(self, test, lit_config):
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        expired = threading.Event()

        def expire():
            expired.set()
            end_descendants()

        timer = threading.Timer(self.seconds, expire)
        timer.start()
        try:
            result = super().execute(test, lit_config)
        finally:
            timer.cancel()
            timer.join()
            end_descendants()
        if expired.is_set():
            return lit.Test.Result(
                lit.Test.TIMEOUT, f"Stopped after {self.seconds} s.\n{result.output}"
            )
        return result
