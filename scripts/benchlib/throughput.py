"""How many real jobs a second the cluster gets through, with each plugin and with none."""

import statistics
import time
from collections import defaultdict
from typing import NamedTuple

from sandboxlib.cluster import Cluster
from sandboxlib.layout import NODES
from sandboxlib.processes import poll

from .rig import Rig, require

ROUNDS = 3
CPUS_A_NODE = 128


class Load(NamedTuple):
    name: str
    command: str
    jobs: int
    cpus_a_job: int


# The first two wait for free CPUs and the scheduler, as a cluster's jobs do. The last waits for nothing but
# this host's cores, which the controller shares with the nodes.
WAITING = (Load("jobs of 3 s, 32 at once", "sleep 3", 192, 8), Load("empty jobs, 32 at once", "true", 400, 8))
SATURATING = Load("empty jobs, 256 at once", "true", 800, 1)
GPUS, IDLE = "spank and the GPU plugin", "an epilog that does nothing"


def jobs_a_second(rig: Rig, cluster: Cluster, load: Load) -> float:
    last_end, count = cluster.folder / "work/last-end", rig.count(load.jobs)
    options = ["--parsable", "--hold", "--output=/dev/null", f"--array=1-{count}", f"-c{load.cpus_a_job}"]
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


def rates_with(rig: Rig, setup: str) -> dict[Load, float]:
    spank = rig.plugins / "spank_jobsum.so"
    stack = {
        "spank": [spank],
        GPUS: [spank, rig.plugins / "spank_jobsum_gpus.so"],
        IDLE: [rig.build / "bench/idle_epilog.so"],
    }
    with rig.cluster("jobcomp" if setup == "jobcomp" else "none", cpus=CPUS_A_NODE) as cluster:
        # Under this load an empty job can last for seconds and still have no sample.
        with (cluster.folder / "jobsum.toml").open("a") as settings:
            settings.write('[store]\nwait_for_samples = "10s"\n')
        cluster.layout.write("plugstack.conf", [f"required {plugin}" for plugin in stack.get(setup, [])])
        for node in NODES:
            cluster.stop(node)
            cluster.start(node)
        cluster.run("scontrol", "reconfigure")
        time.sleep(2)
        loads = (SATURATING,) if setup == IDLE else (*WAITING, SATURATING)
        rates = {load: jobs_a_second(rig, cluster, load) for load in loads}
        if setup not in ("none", IDLE):
            require_all_stored(cluster)
    return rates


def with_plugins(rig: Rig) -> None:
    rates = defaultdict[tuple[Load, str], list[float]](list)
    for _ in range(ROUNDS):
        for setup in ("spank", IDLE, "none", "jobcomp", GPUS):
            for load, rate in rates_with(rig, setup).items():
                rates[load, setup].append(rate)
    for load in (*WAITING, SATURATING):
        without = rates[load, "none"]
        rig.row(f"Throughput of {load.name}", f"{min(without):.1f} to {max(without):.1f} a second")
        for setup in ("jobcomp", "spank", GPUS, IDLE):
            if rates[load, setup]:
                share = 100 * statistics.median(rates[load, setup]) / statistics.median(without)
                if setup == IDLE:
                    rig.row(f"The same with {setup}", f"{share:.1f}%")
                else:
                    rig.ratio(f"The same with {setup}", share, least=97, unit="%")
