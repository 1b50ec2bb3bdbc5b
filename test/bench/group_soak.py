#!/usr/bin/env python3
"""Runs real members of a group over a lossy loopback, and fails if a live one is declared dead.

The loss is the kernel's: nftables drops datagrams at random in a network namespace made for the
run. At the end one member is killed, and the same check must then find it, and it alone.
"""

import argparse
import collections
import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIRST_PORT = 20000


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--members", type=int, default=64)
    parser.add_argument("--loss", type=int, default=10, help="in percent; default 10")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--period", type=float, default=0.1)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def make_network(loss):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    rules = f"""table inet loss {{
        chain input {{
            type filter hook input priority 0;
            meta l4proto udp numgen random mod 100 < {loss} drop
        }}
    }}"""
    subprocess.run(["nft", "-f", "-"], input=rules, text=True, check=True)


def changes(logs, name):
    """Yields the witness, the subject and the time of each change of that name."""
    for witness, log in enumerate(logs):
        for line in log.read_text().split("\n")[:-1]:
            if line.startswith(name + " "):
                _, subject, when = line.split()
                yield witness, int(subject), float(when)


def add_counters(logs):
    totals = collections.Counter()
    for log in logs:
        for line in log.read_text().splitlines():
            if line.startswith("counters "):
                for name, value in (word.split("=") for word in line.split()[1:]):
                    totals[name] += float(value)
    return totals


def start_members(options, work, stack):
    group_file = work / "group"
    group_file.touch(0o600)
    lines = ["resil-group 1", f"key {secrets.token_hex(32)}"]
    lines += [f"member {i} 127.0.0.1 {FIRST_PORT + i}" for i in range(options.members)]
    group_file.write_text("\n".join(lines))
    logs, members = [work / f"{i}.log" for i in range(options.members)], []
    for i, log in enumerate(logs):
        command = [options.build / "test/group/member", group_file, str(i), str(options.period)]
        with log.open("w") as output:
            members.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output))
        stack.enter_context(members[-1])
        stack.callback(members[-1].kill)
    return members, logs


def soak(options, members, logs):
    began = time.monotonic()
    time.sleep(options.seconds)
    if any(member.poll() is not None for member in members):
        sys.exit("group_soak: a member has ended by itself")
    false_deaths = len(list(changes(logs, "died")))
    print(f"{len(members)} members, {options.loss}% loss, {time.monotonic() - began:.0f} s")
    print(f"live members declared dead: {false_deaths}")
    print(f"suspicions heard by member 0: {len(list(changes(logs[:1], 'suspected')))}")

    victim = len(members) - 1
    members[victim].kill()
    killed = time.monotonic()
    deaths = []
    while len(deaths) < victim + false_deaths and time.monotonic() < killed + 300 * options.period:
        time.sleep(options.period)
        deaths = list(changes(logs, "died"))
    delays = {witness: when - killed for witness, subject, when in deaths if subject == victim}
    print(f"killed one: {len(delays)} of {victim} declared it dead", end="")
    print(f", after {min(delays.values()):.2f} to {max(delays.values()):.2f} s" if delays else "")

    for member in members:
        member.stdin.close()
    for member in members:
        member.wait(30)
    totals, lifetime = add_counters(logs), time.monotonic() - began
    print(", ".join(f"{name} {value:.0f}" for name, value in totals.items() if name != "cpu"))
    print(f"lost: {1 - totals['received'] / totals['sent']:.1%} of the datagrams")
    print(f"processor time: {totals['cpu'] / victim / lifetime:.3%} of a core for each member")
    return false_deaths == 0 and len(delays) == len(deaths) == victim


def main():
    options = parse_options()
    if not options.isolated:
        as_root = ["--map-root-user"] if os.geteuid() else []
        os.execvp(
            "unshare", ["unshare", *as_root, "--net", sys.executable, *sys.argv, "--isolated"]
        )
    os.environ["PATH"] += ":/usr/sbin"
    make_network(options.loss)
    with tempfile.TemporaryDirectory() as work, contextlib.ExitStack() as stack:
        return 0 if soak(options, *start_members(options, Path(work), stack)) else 1


if __name__ == "__main__":
    sys.exit(main())
