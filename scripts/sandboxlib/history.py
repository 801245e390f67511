"""Generates a seeded history of accounting records: what ran, where and when."""

import dataclasses
import itertools
import random
import time
from collections.abc import Iterator

from .accounting import Record
from .layout import CLUSTER

SECOND_CLUSTER = "annex"

# The runs that share one cgroup on each node: more than one only after a resize.
Allocation = list[Record]


class History:
    def __init__(self, seed: int, days: float, first_id: int) -> None:
        self._random = random.Random(seed)
        last_start = int(time.time()) - 4 * 3600  # so that the longest chain of runs has ended
        self._starts = (last_start - round(days * 86400), last_start)
        self._ids = itertools.count(first_id)

    def allocations(self, runs: int) -> Iterator[Allocation]:
        """At least that many runs. Every hard case comes first once, and then by chance."""
        hard = [self._array, self._requeued, self._het, self._resized, self._suspended]
        hard += [self._reused_id, self._in_two_clusters, self._never_started]
        usual = [self._plain] * 120 + hard
        kinds = itertools.chain(hard, iter(lambda: self._random.choice(usual), None))
        while runs > 0:
            for allocation in next(kinds)():
                runs -= len(allocation)
                yield allocation

    def wide(self, nodes: int, gpus_each: int, days: float) -> Allocation:
        run = self._run()
        run.start = run.submit = run.end - round(days * 86400)
        run.nodes = [f"w{n:04}" for n in range(nodes)]
        run.cpus, run.memory_mib = 32 * nodes, 65536 * nodes
        run.gres = f"gpu={gpus_each * nodes}" if gpus_each else ""
        return [run]

    def _run(self, least_seconds: int = 10, nodes: int = 0) -> Record:
        pick = self._random
        start = pick.randint(*self._starts)
        seconds = round(pick.choice((300, 300, 1200, 3600)) * pick.random()) + least_seconds
        nodes = nodes or pick.choice((1,) * 12 + (2, 4))
        gpus = nodes * pick.choice((0,) * 9 + (1, 2, 4))
        return Record(
            id=next(self._ids),
            start=start,
            end=start + seconds,
            submit=start - pick.choice((0, 1, 60, 900)),
            state=pick.choice(("COMPLETED",) * 7 + ("FAILED", "CANCELLED", "TIMEOUT")),
            nodes=[f"{'g' if gpus else 'c'}{n:03}" for n in sorted(pick.sample(range(200), nodes))],
            cpus=nodes * pick.choice((1, 2, 4, 16, 32)),
            memory_mib=nodes * 1024 * pick.choice((2, 8, 64)),
            gres=f"gpu={gpus}" if gpus else "",
            user=pick.choice(("ana", "bo", "cy", "dee")),
            account=pick.choice(("chem", "physics")),
            partition="gpu" if gpus else "main",
        )

    def _later(self, run: Record, pause: int) -> Record:
        start = run.end + pause
        end = start + self._random.randint(150, 900)
        return dataclasses.replace(run, submit=run.end, start=start, end=end)

    def _plain(self) -> list[Allocation]:
        return [[self._run()]]

    def _array(self) -> list[Allocation]:
        """The last task keeps the array's id. All end together, so only the task tells them apart."""
        last = self._run(150, nodes=1)
        ids = [next(self._ids) for _ in range(self._random.randint(2, 8))] + [last.id]
        return [[dataclasses.replace(last, id=id_, array=(last.id, n))] for n, id_ in enumerate(ids)]

    def _requeued(self) -> list[Allocation]:
        runs = [self._run(150)]
        for _ in range(2):
            runs.append(self._later(runs[-1], self._random.choice((10, 130))))
            runs[-2].state = "REQUEUED"
        return [[run] for run in runs]

    def _het(self) -> list[Allocation]:
        leader, other = self._run(150), self._run()
        leader.het, other.het = (leader.id, 0), (leader.id, 1)
        other.submit, other.start, other.end = leader.submit, leader.start, leader.end
        other.state = leader.state
        return [[leader], [other]]

    def _resized(self) -> list[Allocation]:
        before = self._run(300, nodes=2)
        before.gres = ""
        after = self._later(before, 0)
        after.nodes, after.cpus = before.nodes[:1], before.cpus // 2
        after.memory_mib //= 2
        if self._random.random() < 0.5:
            after.start = before.start  # as Slurm 22.05 records it
        before.state = "RESIZING"
        return [[before, after]]

    def _suspended(self) -> list[Allocation]:
        run = self._run(900)
        run.suspended = self._random.randint(120, 300)
        return [[run]]

    def _reused_id(self) -> list[Allocation]:
        first, second = self._run(150), self._run(150)
        shift = first.end + 1000 - second.start
        second.id, second.state = first.id, first.state
        second.submit, second.start, second.end = (
            moment + shift for moment in (second.submit, second.start, second.end)
        )
        return [[first], [second]]

    def _in_two_clusters(self) -> list[Allocation]:
        """The same id, node names, state and times: only the cluster tells them apart."""
        run = self._run(150)
        return [[dataclasses.replace(run, cluster=name)] for name in (CLUSTER, SECOND_CLUSTER)]

    def _never_started(self) -> list[Allocation]:
        return [[dataclasses.replace(self._run(), start=0, state="CANCELLED")]]
