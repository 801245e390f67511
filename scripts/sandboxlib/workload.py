"""Makes up what each allocation used, as exporters' samples and as the true summary.

The truth follows docs/format.md and shares no code with jobsum.
"""

import math
import random
import zlib
from collections.abc import Iterator
from typing import Any

from .accounting import STATE_CODES, Record
from .history import Allocation
from .remote_write import Samples, Series

_SHORT_SECONDS = 60  # under jobsum's default settings
_GPU_BYTES = 80 << 30
_EPILOG_SECONDS = 20  # series outlive the run by this much


def _window(run: Record) -> tuple[int, int]:
    return 1000 * max(run.start, run.submit), 1000 * run.end


def _within(samples: Samples, run: Record) -> Samples:
    start, end = _window(run)
    return [(time, value) for time, value in samples if start < time <= end]


class Workload:
    def __init__(self, seed: int, interval_seconds: int) -> None:
        self._random = random.Random(seed)
        self._step = 1000 * interval_seconds
        self.truths: list[dict[str, Any]] = []

    def series(self, allocation: Allocation) -> Iterator[Series]:
        """Yields the allocation's series, and adds one entry for each of its runs to `truths`."""
        truths = [self._blank_truth(run) for run in allocation]
        self.truths += truths
        first = allocation[0]
        if not first.start or (len(first.nodes) == 1 and self._random.random() < 0.01):
            return  # it never ran, or nothing was scraped
        for node in first.nodes:
            runs = [(run, truth) for run, truth in zip(allocation, truths) if node in run.nodes]
            yield from self._cgroup(node, runs)
            for gpu in range(int(first.gres[4:] or 0) // len(first.nodes)):
                yield from self._gpu(node, str(gpu), first, truths[0])
        for truth in truths:
            if truth["expect"] == "None" and truth["nodes"]:
                truth["expect"] = "summary"

    @staticmethod
    def _blank_truth(run: Record) -> dict[str, Any]:
        start, end = _window(run)
        elapsed = (end - start) // 1000 - run.suspended
        return {
            "cluster": run.cluster,
            "id": run.id,
            "state": STATE_CODES[run.state],
            "end": run.end,
            "expect": "" if not run.start else "Short" if elapsed < _SHORT_SECONDS else "None",
            "total_time": elapsed,
            "gpus": int(run.gres[4:] or 0),
            "nodes": {},
        }

    def _scrapes(self, instance: str, start: int, last: Record) -> range:
        """Each target is scraped at a phase of its own, as Prometheus does."""
        first = start + 1 + (zlib.crc32(instance.encode()) - start - 1) % self._step
        lingers = 0 if last.state == "REQUEUED" else _EPILOG_SECONDS
        return range(first, 1000 * (last.end + lingers) + 1, self._step)

    def _cgroup(self, node: str, runs: list[tuple[Record, dict[str, Any]]]) -> Iterator[Series]:
        pick, first, last = self._random, runs[0][0], runs[-1][0]
        cpus, limit = first.cpus // len(first.nodes), (first.memory_mib << 20) // len(first.nodes)
        start = 1000 * first.start
        times = self._scrapes(f"{node}:9306", start, last)

        # The rate of CPU use changes every ten seconds, and is 0 while the job is suspended.
        busy, counter = cpus * pick.uniform(0.05, 0.9), [0.0]
        for second in range(0, last.end - first.start + _EPILOG_SECONDS + 20, 10):
            paused = 300 <= second < 300 + first.suspended
            counter.append(counter[-1] + (0 if paused else 10 * busy * pick.uniform(0.9, 1.1)))

        def cpu_at(time: int) -> float:
            index, rest = divmod(time - start, 10_000)
            return counter[index] + (counter[index + 1] - counter[index]) * rest / 10_000

        usual, shared = pick.uniform(0.02, 0.45), pick.choice((0, 0, 0.1))

        def pages(share: float) -> int:
            spike = 1.6 if pick.random() < 0.02 else 1
            return int(limit * share * spike * pick.uniform(0.9, 1.1)) & ~4095

        cpu = [(time, round(cpu_at(time), 3)) for time in times]
        rss = [(time, pages(usual)) for time in times]
        shmem = [(time, pages(shared)) for time in times]
        used = [(time, a + b) for (time, a), (_, b) in zip(rss, shmem)]
        for run, truth in runs:
            if seen := _within(cpu, run):
                begin, end = _window(run)
                truth["nodes"][node] = {
                    "cpus": cpus,
                    "total_memory": limit,
                    "used_memory": max(value for _, value in _within(used, run)),
                    "total_time": self._cpu_seconds(seen, run, from_zero=run is first),
                    "true_counter": cpu_at(end) - cpu_at(begin),
                }
        labels = {"cluster": first.cluster, "instance": f"{node}:9306", "jobid": str(first.id)}
        metrics: dict[str, Samples] = {
            "cpu_total_seconds": cpu,
            "memory_rss_bytes": rss,
            "memory_shmem_bytes": shmem,
            "memory_total_bytes": [(time, limit) for time in times],
            "cpus": [(time, cpus) for time in times],
        }
        yield from (({**labels, "__name__": f"cgroup_{k}"}, v) for k, v in metrics.items())

    def _cpu_seconds(self, seen: Samples, run: Record, from_zero: bool) -> float:
        start, end = _window(run)
        points = [(start, 0.0), *seen] if from_zero else seen

        def carried(early: tuple[int, float], late: tuple[int, float], span: int) -> float:
            return (late[1] - early[1]) / (late[0] - early[0]) * min(span, self._step)

        total = points[-1][1] - points[0][1]
        total += carried(points[0], points[1], points[0][0] - start)
        total += carried(points[-2], points[-1], end - points[-1][0])
        return math.floor(total * 10) / 10

    def _gpu(self, node: str, gpu: str, run: Record, truth: dict[str, Any]) -> Iterator[Series]:
        pick = self._random
        times = self._scrapes(f"{node}:9445", 1000 * run.start, run)
        busy, held = pick.choice((0, 20, 60, 90)), pick.uniform(0.01, 0.8) * _GPU_BYTES
        duty = [(t, 0 if pick.random() < 0.15 else round(busy * pick.uniform(0.9, 1.1))) for t in times]
        used = [(t, int(held * pick.uniform(0.95, 1.05)) >> 20 << 20) for t in times]
        if (seen := _within(duty, run)) and node in truth["nodes"]:
            figures = {
                "gpu_total_memory": _GPU_BYTES,
                "gpu_used_memory": max(value for _, value in _within(used, run)),
                "gpu_utilization": sum(value for _, value in seen) / len(seen),
            }
            for key, value in figures.items():
                truth["nodes"][node].setdefault(key, {})[gpu] = value
        labels = {"cluster": run.cluster, "instance": f"{node}:9445", "jobid": str(run.id)}
        labels.update(minor_number=gpu, name="NVIDIA A100-SXM4-80GB", uuid=f"GPU-{node}-{gpu}")
        metrics: dict[str, Samples] = {
            "duty_cycle": duty,
            "memory_used_bytes": used,
            "memory_total_bytes": [(time, _GPU_BYTES) for time in times],
            "power_usage_milliwatts": [(time, 60_000 + 3_000 * value) for time, value in duty],
        }
        yield from (({**labels, "__name__": f"nvidia_gpu_{k}"}, v) for k, v in metrics.items())
