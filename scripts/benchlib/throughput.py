"""How many real jobs a second the cluster gets through, with each plugin and with none."""

import os
import random
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from sandboxlib.cluster import Cluster
from sandboxlib.layout import NODES
from sandboxlib.processes import poll

from .rig import Rig, cpu_seconds, require

CPUS_A_NODE = 16


class Load(NamedTuple):
    name: str
    command: str
    jobs: int
    rounds: int


class Round(NamedTuple):
    jobs_a_second: float
    # Milliseconds of CPU for each job: slurmctld's, slurmdbd's with MariaDB's, and the whole host's.
    controller: float
    database: float
    host: float


LOADS = (Load("jobs of 3 s", "sleep 3", 192, 3), Load("empty jobs", "true", 400, 5))
GPUS, IDLE = "spank and the GPU plugin", "an epilog that does nothing"
SETUPS = ("none", "jobcomp", "spank", GPUS, IDLE)


def jobs_a_second(rig: Rig, cluster: Cluster, load: Load) -> float:
    last_end, count = cluster.folder / "work/last-end", rig.count(load.jobs)
    options = ["--parsable", "--hold", "--output=/dev/null", f"--array=1-{count}"]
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


def cpu_so_far(cluster: Cluster) -> tuple[float, ...]:
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    host = (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")
    database = cpu_seconds(cluster, "slurmdbd") + cpu_seconds(cluster, "mariadbd")
    return cpu_seconds(cluster, "slurmctld"), database, host


def measure(rig: Rig, load: Load) -> dict[str, list[Round]]:
    """The set-ups take turns on one cluster, in a new order each round."""
    rounds = defaultdict[str, list[Round]](list)
    pick = random.Random(rig.seed)
    with rig.cluster("jobcomp", cpus=CPUS_A_NODE) as cluster:
        # Under this load an empty job can last for seconds and still have no sample.
        with (cluster.folder / "jobsum.toml").open("a") as settings:
            settings.write('[store]\nwait_for_samples = "10s"\n')
        slurm_conf = (cluster.folder / "slurm.conf").read_text()
        for _ in range(load.rounds):
            for setup in pick.sample(SETUPS, len(SETUPS)):
                switch_to(rig, cluster, setup, slurm_conf)
                before = cpu_so_far(cluster)
                rate = jobs_a_second(rig, cluster, load)
                spent = zip(before, cpu_so_far(cluster))
                rounds[setup].append(Round(rate, *(1000 * (b - a) / rig.count(load.jobs) for a, b in spent)))
                if setup not in ("none", IDLE):
                    require_all_stored(cluster)
    return rounds


def with_plugins(rig: Rig) -> None:
    for load in LOADS:
        rounds = measure(rig, load)
        medians = {setup: Round._make(map(statistics.median, zip(*rounds[setup]))) for setup in SETUPS}
        for setup in SETUPS:
            rates = [each.jobs_a_second for each in rounds[setup]]
            cpu = "slurmctld {:.1f}, database {:.1f}, host {:.1f} ms a job".format(*medians[setup][1:])
            rig.row(f"{load.name} with {setup}", f"{min(rates):.1f} to {max(rates):.1f} a second; {cpu}")
            if setup not in ("none", IDLE):
                share = medians[setup].jobs_a_second / medians["none"].jobs_a_second
                rig.ratio("Its throughput against none", 100 * share, least=97, unit="%")
