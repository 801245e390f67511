"""What a soak keeps an eye on: the size of a process, and whether backfills keep their word."""

import contextlib
import os
import threading
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from .cluster import Cluster
from .processes import Process, SandboxError, poll, stat


class Footprint(NamedTuple):
    pid: int
    megabytes: float
    descriptors: int
    threads: int

    @staticmethod
    def of(process: Process) -> "Footprint":
        resident = int(stat(process.pid)[21]) * os.sysconf("SC_PAGE_SIZE")
        descriptors, threads = (len(os.listdir(f"/proc/{process.pid}/{part}")) for part in ("fd", "task"))
        return Footprint(process.pid, round(resident / 1e6, 1), descriptors, threads)

    @staticmethod
    def at_rest(process: Process) -> "Footprint":
        """The least of each figure over a second, since a request in passing takes some of each."""
        readings = []
        for _ in range(10):
            time.sleep(0.1)
            readings.append(Footprint.of(process))
        return Footprint._make(min(figures) for figures in zip(*readings))


class Backfills:
    """Runs one at a time, and holds each to its exit status."""

    def __init__(self, cluster: Cluster, jobsum: Path) -> None:
        self.cluster, self.jobsum = cluster, str(jobsum)
        self.watcher = threading.Thread()
        self.statuses: list[str] = []
        self.problems: list[str] = []

    def begin(self) -> None:
        if not self.watcher.is_alive():
            self.watcher = threading.Thread(target=self.watch, args=[self.unstored()], daemon=True)
            keep_status = ["sh", "-c", '"$@"; echo $? >backfill.status', "sh"]
            self.cluster.start("backfill", [*keep_status, self.jobsum, "backfill", "--since=1h"])
            self.watcher.start()

    def unstored(self) -> set[str]:
        ended = "FROM lab_job_table WHERE time_start AND time_end AND IFNULL(admin_comment, '') = ''"
        return {row[0] for row in self.cluster.sql(f"SELECT CONCAT(id_job, ' at ', time_end) {ended}")}

    def watch(self, due: set[str]) -> None:
        """It looks at once, before a worker has done what the backfill left."""
        process = self.cluster.process("backfill")
        poll(lambda: not process.alive(), float("inf"))
        with contextlib.suppress(SandboxError, OSError):  # a fault took the database, or the soak is over
            status = (self.cluster.folder / "log/backfill.status").read_text().strip()
            self.statuses.append(status)
            if status not in ("0", "1"):
                self.problems.append(f"a backfill ended with status {status}")
            elif status == "0" and (left := due & self.unstored()):
                self.problems.append(f"a backfill succeeded but left {len(left)} runs, such as {min(left)}")

    def finish(self) -> list[str]:
        """Runs a last one, which nothing disturbs."""
        poll(lambda: not self.watcher.is_alive(), 120)
        self.begin()
        done = poll(lambda: not self.watcher.is_alive(), 120)
        print(f"backfills by exit status: {dict(Counter(self.statuses))}")
        return self.problems + ([] if done and self.statuses[-1:] == ["0"] else ["the last backfill failed"])
