"""How many real jobs a second the cluster gets through, with each plugin and with none."""

import random
import statistics
import time
from collections import defaultdict
from typing import NamedTuple

from sandboxlib.cluster import Cluster
from sandboxlib.layout import NODES
from sandboxlib.processes import poll

from .rig import Rig, require

CPUS_A_NODE = 48


class Load(NamedTuple):
    name: str
    command: str
    jobs: int
    at_once: int
    rounds: int


# These wait for free CPUs and the scheduler, as a cluster's jobs do.
WAITING = (Load("jobs of 3 s", "sleep 3", 192, 32, 3), Load("empty jobs", "true", 400, 32, 3))
# This waits for nothing but the host's cores, which the controller shares with the nodes.
SATURATING = Load("empty jobs", "true", 300, 96, 9)
GPUS, IDLE = "spank and the GPU plugin", "an epilog that does nothing"


def jobs_a_second(rig: Rig, cluster: Cluster, load: Load) -> float:
    last_end, count = cluster.folder / "work/last-end", rig.count(load.jobs)
    cpus = len(NODES) * CPUS_A_NODE // load.at_once
    options = ["--parsable", "--hold", "--output=/dev/null", f"--array=1-{count}", f"-c{cpus}"]
    array = cluster.run("sbatch", *options, "--mem=10", "--wrap", f"{load.command}; : >{last_end}").strip()
    began = time.time()
    cluster.run("scontrol", "release", array)
    while cluster.run("squeue", "-h", "-o%i"):
        time.sleep(1)
    return count / (last_end.stat().st_mtime - began)


def require_all_stored(cluster: Cluster) -> None:
    query = (
        "SELECT id_job, time_start, time_end FROM lab_job_table WHERE time_start AND admin_comment IS NULL"
    )
    stored = poll(lambda: not cluster.sql(query), 40)
    require(stored, f"these jobs, with their starts and ends, got no comment: {cluster.sql(query)[:5]}")


def switch_to(rig: Rig, cluster: Cluster, setup: str, slurm_conf: str) -> None:
    """Restarts the daemons with only that plugin, and with no memory of earlier jobs."""
    spank = rig.plugins / "spank_jobsum.so"
    stack = {
        "spank": [spank],
        GPUS: [spank, rig.plugins / "spank_jobsum_gpus.so"],
        IDLE: [rig.build / "bench/idle_epilog.so"],
    }
    require(
        poll(lambda: not cluster.sql("SELECT 1 FROM lab_job_table WHERE NOT time_end"), 60),
        "a job has no end",
    )
    for daemon in (*NODES, "slurmctld"):
        cluster.stop(daemon)
    cluster.sql("DELETE FROM lab_job_table; DELETE FROM lab_step_table")
    cluster.layout.write("plugstack.conf", [f"required {plugin}" for plugin in stack.get(setup, [])])
    lines = slurm_conf.splitlines()
    cluster.layout.write(
        "slurm.conf", [line for line in lines if setup == "jobcomp" or "JobComp" not in line]
    )
    for daemon in ("slurmctld", *NODES):
        cluster.start(daemon, ["-c"])
    time.sleep(2)


def measure(rig: Rig, load: Load, setups: tuple[str, ...]) -> dict[str, list[float]]:
    """The set-ups take turns on one cluster, in a new order each round."""
    rates = defaultdict[str, list[float]](list)
    pick = random.Random(rig.seed)
    with rig.cluster("jobcomp", cpus=CPUS_A_NODE) as cluster:
        # Under this load an empty job can last for seconds and still have no sample.
        with (cluster.folder / "jobsum.toml").open("a") as settings:
            settings.write('[store]\nwait_for_samples = "3s"\n')
        slurm_conf = (cluster.folder / "slurm.conf").read_text()
        for _ in range(load.rounds):
            for setup in pick.sample(setups, len(setups)):
                switch_to(rig, cluster, setup, slurm_conf)
                rates[setup].append(jobs_a_second(rig, cluster, load))
                if setup not in ("none", IDLE):
                    require_all_stored(cluster)
    without = rates["none"]
    rig.row(
        f"Throughput of {load.name}, {load.at_once} at once",
        f"{min(without):.1f} to {max(without):.1f} a second",
    )
    return rates


def with_plugins(rig: Rig) -> None:
    def share(setup: str, base: str = "none") -> float:
        return 100 * statistics.median(rates[setup]) / statistics.median(rates[base])

    for load in WAITING:
        rates = measure(rig, load, ("none", "jobcomp", "spank", GPUS))
        for setup in ("jobcomp", "spank", GPUS):
            rig.ratio(f"The same with {setup}", share(setup), least=97, unit="%")
    rates = measure(rig, SATURATING, ("none", "jobcomp", "spank", GPUS, IDLE))
    rig.ratio("The same with jobcomp", share("jobcomp"), least=97, unit="%")
    for setup in (IDLE, "spank", GPUS):
        rig.row(f"The same with {setup}", f"{share(setup):.1f}%")
    rig.ratio(f"spank against {IDLE}", share("spank", IDLE), least=97, unit="%")
