"""Puts generated runs into a sandbox."""

from collections.abc import Sequence
from typing import Any

from . import accounting, remote_write
from .cluster import Cluster
from .history import Allocation
from .workload import Workload


def fill(
    cluster: Cluster, server: str, allocations: Sequence[Allocation], seed: int, interval_seconds: int
) -> list[dict[str, Any]]:
    """Returns the true summary of each run."""
    workload = Workload(seed, interval_seconds)
    remote_write.send(cluster, server, (series for each in allocations for series in workload.series(each)))
    accounting.insert(cluster, [record for allocation in allocations for record in allocation])
    return workload.truths
