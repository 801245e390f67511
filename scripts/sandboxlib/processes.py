"""Starts daemons so that they, and whatever they detach, can be found and ended later.

Each daemon runs under a keeper: this file as a program. The keeper adopts the daemon's orphans
and lives as long as any of them, so everything that the sandbox started is a keeper's descendant.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36


class SandboxError(Exception):
    """Something that the user should read, without a traceback."""


class Process(NamedTuple):
    pid: int
    birth: str  # tells it from a later process with the same pid

    @staticmethod
    def of(pid: int) -> "Process":
        fields = stat(pid)
        return Process(pid, fields[19] if fields else "")

    def alive(self) -> bool:
        fields = stat(self.pid)
        # A zombie's other threads may still hold its ports and locks.
        return bool(fields) and fields[19] == self.birth and (fields[0] != "Z" or fields[17] != "1")

    def send(self, number: int) -> None:
        if self.alive():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def stop(self, number: int = signal.SIGTERM) -> None:
        for attempt in (number, signal.SIGKILL):
            self.send(attempt)
            if poll(lambda: not self.alive(), 10):
                return

    def descendants(self) -> list["Process"]:
        parents = {pid: int(fields[1]) for pid in all_pids() if (fields := stat(pid))}
        found = [self.pid] if self.alive() else []
        for ancestor in found:
            found += [pid for pid, parent in parents.items() if parent == ancestor]
        return [Process.of(pid) for pid in found[1:]]


def all_pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat after the name; none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return []


def used_cpu_seconds(stat_fields: Sequence[str]) -> float:
    return (int(stat_fields[11]) + int(stat_fields[12])) / os.sysconf("SC_CLK_TCK")


def poll(done: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def launch(argv: Sequence[str], env: Mapping[str, str], log: Path) -> tuple[Process, Process]:
    """Returns the keeper and the daemon."""
    with log.open("ab") as output:
        keeper = subprocess.Popen(
            [sys.executable, "-IS", __file__, *argv],
            env=env,
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=True,
        )
    assert keeper.stdout
    with keeper.stdout:
        pid = keeper.stdout.readline()
    if not pid:
        raise SandboxError(f"{argv[0]} did not start: scripts/setup installs what is needed")
    return Process.of(keeper.pid), Process.of(int(pid))


def end_all(keeper: Process) -> None:
    def nothing_left() -> bool:
        for process in keeper.descendants():
            process.send(signal.SIGKILL)
        return not keeper.alive()

    poll(nothing_left, 10)


def keep(argv: Sequence[str]) -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    daemon = subprocess.Popen(argv, stdout=sys.stderr)
    print(daemon.pid, flush=True)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


if __name__ == "__main__":
    keep(sys.argv[1:])
