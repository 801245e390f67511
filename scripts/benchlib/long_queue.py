"""A long queue: what a scrape of jobsum-cluster-exporter costs, against one squeue."""

import re
import resource
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from sandboxlib.cluster import Cluster
from sandboxlib.layout import LOOPBACK, accepts
from sandboxlib.processes import poll

from .rig import Rig, cpu_seconds, memory_mb, require

ARRAYS = 50
ROUNDS = 20
PORT_OF = "nginx"  # a port of the sandbox's that is free here


@dataclass
class Costs:
    slurmctld: float = 0
    client: float = 0
    walls: list[float] = field(default_factory=list)

    def add(self, cluster: Cluster, work: Callable[[], object], client_cpu: Callable[[], float]) -> None:
        slurmctld, client, began = cpu_seconds(cluster, "slurmctld"), client_cpu(), time.perf_counter()
        work()
        self.walls.append(time.perf_counter() - began)
        time.sleep(0.1)  # slurmctld frees its reply after sending it
        self.client += client_cpu() - client
        self.slurmctld += cpu_seconds(cluster, "slurmctld") - slurmctld

    def __str__(self) -> str:
        return (
            f"slurmctld {self.slurmctld / ROUNDS * 1000:.0f} ms, client {self.client / ROUNDS * 1000:.0f} ms,"
            f" wall {statistics.median(self.walls) * 1000:.0f} ms"
        )


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fill_queue(cluster: Cluster, tasks: int) -> None:
    """Changing an array's tasks gives each a record of its own, far sooner than one sbatch each would."""
    for n in range(ARRAYS):
        options = [f"--array=1-{tasks}", f"--job-name=job{n}", f"-c{1 + n % 4}", f"--mem={100 + n}M"]
        job = cluster.run("sbatch", "--parsable", "--hold", *options, "--wrap", "true").strip()
        cluster.run("scontrol", "update", f"JobId={job}_[2-{tasks}]", "Comment=split")
    require(len(cluster.run("squeue", "-h", "-o%A").split()) == ARRAYS * tasks, "the arrays did not split")
    time.sleep(6)  # slurmctld tells slurmdbd of new jobs every five seconds
    settled = poll(lambda: re.search(r"DBD Agent queue size: 0\n", cluster.run("sdiag")) is not None, 300)
    require(settled, "slurmdbd did not catch up")


def cluster_exporter(rig: Rig) -> None:
    tasks = rig.count(1000)
    # The schedulers' CPU time would be charged to whichever client happened to run.
    lines = ["MaxJobCount=100000", "SchedulerParameters=sched_interval=3600,bf_interval=3600,defer"]
    with rig.cluster(slurm_lines=lines) as cluster:
        fill_queue(cluster, tasks)
        port = cluster.layout.port(PORT_OF)
        flags = [f"--web.listen-address={LOOPBACK}:{port}", "--slurm.cache-period=1ms"]
        cluster.start("exporter", [str(rig.build / "bin/jobsum-cluster-exporter"), *flags])
        require(poll(lambda: accepts(port), 30), "the exporter did not start")

        def scrape() -> None:
            counts = re.findall(rb"^slurm_jobs_num\S* (\S+)", cluster.http(PORT_OF, "/metrics"), re.M)
            require(sum(map(float, counts)) == ARRAYS * tasks, f"the exporter counted {counts}")

        def squeue() -> None:
            subprocess.run(["squeue"], env=cluster.env, stdout=subprocess.DEVNULL, check=True)

        ours, theirs = Costs(), Costs()
        for _ in range(ROUNDS):
            ours.add(cluster, scrape, lambda: cpu_seconds(cluster, "exporter"))
            theirs.add(cluster, squeue, children_cpu)
        peak, rest = (memory_mb(cluster.process("exporter").pid, key) for key in ("VmHWM", "VmRSS"))
        rig.row(f"A scrape of {ARRAYS * tasks:,} queued jobs", f"{ours}; {peak:.0f} MB, {rest:.0f} MB after")
        rig.row("One squeue", str(theirs))
        rig.row("slurmctld's CPU against squeue's", f"{ours.slurmctld / theirs.slurmctld:.2f}x")
        all_cpu = (ours.slurmctld + ours.client) / (theirs.slurmctld + theirs.client)
        rig.ratio("All CPU against squeue's", all_cpu, most=1)
        wall = statistics.median(ours.walls) / statistics.median(theirs.walls)
        rig.ratio("Wall time against squeue's", wall, most=1)
