"""A busy node: what a scrape of jobsum-node-exporter costs, against Princeton's on the same real cgroups."""

import contextlib
import gzip
import http.client
import math
import re
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

from sandboxlib.cgroups import Cgroups
from sandboxlib.layout import LOOPBACK, accepts
from sandboxlib.processes import SandboxError, poll, stat, used_cpu_seconds

from .rig import Rig, memory_mb, require

# These hold still while the jobs sleep.
COMPARED = ("cpu_total_seconds", "cpus", "memory_rss_bytes", "memory_total_bytes", "uid")


@contextlib.contextmanager
def running(argv: list[str]) -> Iterator[int]:
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def start_job(number: int, cgroups: Cgroups, stack: contextlib.ExitStack) -> None:
    """As Slurm lays out a batch job with one step, whose task sleeps."""
    job = Path(f"slurm/uid_{1000 + number % 16}/job_{number}")
    for step in ("extern", "batch", "0"):
        for controller in ("cpuacct", "cpuset", "memory"):
            (cgroups.folder(controller) / job / f"step_{step}/task_0").mkdir(parents=True)
    (cgroups.folder("memory") / job / "memory.limit_in_bytes").write_text(str(2**30))
    tasks = [cgroups.folder(controller) / job / "step_0/task_0" for controller in ("cpuacct", "memory")]
    join = "".join(f"echo $$ >'{task}/cgroup.procs'; " for task in tasks)
    stack.enter_context(running(["sh", "-ec", join + "exec sleep 3600"]))


class Exporter:
    def __init__(self, program: Path, cgroups: Cgroups, stack: contextlib.ExitStack) -> None:
        with socket.create_server((LOOPBACK, 0)) as probe:
            port = probe.getsockname()[1]
        argv = cgroups.enter([str(program), f"--web.listen-address={LOOPBACK}:{port}"])
        self.pid = stack.enter_context(running(argv))
        require(poll(lambda: accepts(port), 20), f"{program} did not start")
        self.connection = http.client.HTTPConnection(LOOPBACK, port)

    def scrape(self) -> str:
        """Compressed and on one connection, as Prometheus asks."""
        self.connection.request("GET", "/metrics", headers={"Accept-Encoding": "gzip"})
        return gzip.decompress(self.connection.getresponse().read()).decode()

    def values(self) -> dict[tuple[str, str], float]:
        pattern = rf'^cgroup_({"|".join(COMPARED)}){{jobid="(\d+)".* (\S+)$'
        return {(name, job): float(value) for name, job, value in re.findall(pattern, self.scrape(), re.M)}

    def cpu_ms(self) -> float:
        return 1000 * used_cpu_seconds(stat(self.pid))


def compare(rig: Rig, exporters: list[Exporter], jobs: int) -> None:
    scrapes = rig.count(200)
    before = [each.cpu_ms() for each in exporters]
    for _ in range(scrapes):
        for each in exporters:
            each.scrape()
    cpu = [(each.cpu_ms() - start) / scrapes for each, start in zip(exporters, before)]
    memory = [memory_mb(each.pid) for each in exporters]

    ours = exporters[0].values()
    require(len(ours) == len(COMPARED) * jobs, "the node exporter left jobs out")
    rig.row(f"A scrape of {jobs} jobs' cgroups", f"{cpu[0]:.1f} ms of CPU, {memory[0]:.1f} MB")
    if rig.cgroup_exporter:
        theirs = exporters[1].values()
        agree = ours.keys() == theirs.keys() and all(math.isclose(ours[key], theirs[key]) for key in ours)
        require(agree, "the two exporters' values differ")
        rig.row("The same by Princeton's exporter", f"{cpu[1]:.1f} ms of CPU, {memory[1]:.1f} MB")
        rig.ratio("CPU against Princeton's", cpu[0] / cpu[1], most=0.2)
        rig.ratio("Memory against Princeton's", memory[0] / memory[1], most=1)


def node_exporter(rig: Rig) -> None:
    try:
        cgroups = Cgroups.create()
    except SandboxError as error:
        if rig.cgroup_exporter:
            raise
        rig.row("A scrape of jobs' cgroups", f"not measured: {error}")
        return
    with contextlib.ExitStack() as stack:
        stack.callback(cgroups.remove)
        (cgroups.folder("cpuset") / "cgroup.clone_children").write_text("1")
        jobs = rig.count(128)
        for number in range(1, jobs + 1):
            start_job(number, cgroups, stack)
        programs = (rig.build / "bin/jobsum-node-exporter", rig.cgroup_exporter)
        compare(rig, [Exporter(program, cgroups, stack) for program in programs if program], jobs)
