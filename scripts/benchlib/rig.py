"""What every benchmark needs: a sandbox, a stopwatch, the peers, and a table to fill."""

import contextlib
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sandboxlib.cluster import Cluster
from sandboxlib.layout import Layout
from sandboxlib.processes import SandboxError, stat, used_cpu_seconds


@dataclass
class Timing:
    seconds: float
    peak_mb: float
    output: str


@dataclass
class Rig:
    build: Path
    seed: int
    scale: float
    jobstats: Path | None
    reportseff: Path | None
    cgroup_exporter: Path | None
    missed: bool = False

    @property
    def jobsum(self) -> str:
        return str(self.build / "bin/jobsum")

    @property
    def plugins(self) -> Path:
        return next(self.build.glob("lib*/**/spank_jobsum.so")).parent

    def count(self, full: int) -> int:
        return max(3, round(full * self.scale))

    @contextlib.contextmanager
    def cluster(
        self, trigger: str | None = None, slurm_lines: Sequence[str] = (), cpus: int = 4, timed: bool = False
    ) -> Iterator[Cluster]:
        """With a trigger it has nodes and scrapes each second; without, jobsum has its defaults.

        With `timed`, the plugins log how long each hook takes.
        """
        plugins = self.build / "bench" if timed else self.plugins
        cluster = Cluster(Layout.create(Path(tempfile.mkdtemp(prefix="jobsum-bench.", dir="/tmp"))))
        try:
            cluster.boot(trigger or "none", plugins, slurm_lines, bool(trigger), durable=True, cpus=cpus)
            self.point_at(cluster, "prometheus", 1 if trigger else 30)
            yield cluster
        finally:
            cluster.destroy()

    def point_at(self, cluster: Cluster, server: str, interval: int = 30) -> None:
        """Configures jobsum, and a copy of jobstats that comes first on the sandbox's PATH."""
        url = cluster.layout.url(server)
        cluster.layout.write(
            "jobsum.toml", ["[prometheus]", f'url = "{url}"', f'scrape_interval = "{interval}s"']
        )
        if self.jobstats:
            copy = cluster.folder / "peer"
            copy.mkdir(exist_ok=True)
            for file in [self.jobstats / "jobstats", *self.jobstats.glob("*.py")]:
                shutil.copy(file, copy)
            with (copy / "config.py").open("a") as config:
                config.write(f'\nPROM_SERVER = "{url}"\nSAMPLING_PERIOD = {interval}\n')
            cluster.env["PATH"] = f"{copy}:/usr/bin:/usr/sbin"

    def row(self, work: str, figure: str) -> None:
        print(f"| {work} | {figure} | | |", flush=True)

    def ratio(self, work: str, value: float, least: float = 0, most: float = 0, unit: str = "x") -> None:
        met = value >= least if least else value <= most
        self.missed |= not met
        target = f"at least {least:g}{unit}" if least else f"at most {most:g}{unit}"
        print(
            f"| {work} | {float(f'{value:.3g}'):g}{unit} | {target} | {'met' if met else 'MISSED'} |",
            flush=True,
        )


def timed(cluster: Cluster, *argv: str) -> Timing:
    """A small parent starts the command, since a child's peak memory begins at its parent's."""
    with tempfile.NamedTemporaryFile("r") as peak:
        began = time.perf_counter()
        output = cluster.run("/usr/bin/time", "-f%M", "-o", peak.name, *argv)
        return Timing(time.perf_counter() - began, int(peak.read()) / 1000, output)


def median_seconds(cluster: Cluster, commands: Sequence[Sequence[str]]) -> float:
    times = []
    for argv in commands:
        began = time.perf_counter()
        subprocess.run(argv, env=cluster.env, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def cpu_seconds(cluster: Cluster, daemon: str) -> float:
    return used_cpu_seconds(stat(cluster.process(daemon).pid))


def memory_mb(pid: int, key: str = "VmHWM") -> float:
    """By default the peak of its resident memory."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{key}:")[2].split()[0]) / 1000


def require(condition: bool, what: str) -> None:
    if not condition:
        raise SandboxError(f"wrong result: {what}")
