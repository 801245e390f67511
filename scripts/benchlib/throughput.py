"""How many real jobs a second the cluster gets through, with each plugin and with none."""

import statistics
import time
from collections import defaultdict

from sandboxlib.cluster import Cluster
from sandboxlib.processes import poll

from .rig import Rig, require

ROUNDS = 3
CPUS_A_NODE = 16
# The first leaves this host's cores idle, as a cluster's nodes do its controller's. The second takes all.
LOADS = (("jobs of 3 s", "sleep 3", 192), ("empty jobs", "true", 400))


def jobs_a_second(cluster: Cluster, command: str, count: int) -> float:
    last_end = cluster.folder / "work/last-end"
    options = ["--parsable", "--hold", "--output=/dev/null", f"--array=1-{count}", "--mem=10"]
    array = cluster.run("sbatch", *options, "--wrap", f"{command}; : >{last_end}").strip()
    began = time.time()
    cluster.run("scontrol", "release", array)
    while cluster.run("squeue", "-h", "-o%i"):
        time.sleep(1)
    return count / (last_end.stat().st_mtime - began)


def require_all_stored(cluster: Cluster) -> None:
    query = (
        "SELECT id_job, time_end - time_start FROM lab_job_table WHERE time_start AND admin_comment IS NULL"
    )
    stored = poll(lambda: not cluster.sql(query), 40)
    require(stored, f"these jobs, with their seconds, got no comment: {cluster.sql(query)[:5]}")


def with_plugins(rig: Rig) -> None:
    rates = defaultdict[tuple[str, str], list[float]](list)
    for _ in range(ROUNDS):
        for trigger in ("spank", "none", "jobcomp"):
            with rig.cluster(trigger, cpus=CPUS_A_NODE) as cluster:
                # Under this load an empty job can last for seconds and still have no sample.
                with (cluster.folder / "jobsum.toml").open("a") as settings:
                    settings.write('[store]\nwait_for_samples = "10s"\n')
                cluster.run("scontrol", "reconfigure")
                time.sleep(2)
                for load, command, count in LOADS:
                    rates[load, trigger].append(jobs_a_second(cluster, command, rig.count(count)))
                if trigger != "none":
                    require_all_stored(cluster)
    for load, _, _ in LOADS:
        without = rates[load, "none"]
        rig.row(
            f"Throughput of {load} without a plugin", f"{min(without):.1f} to {max(without):.1f} a second"
        )
        for trigger in ("jobcomp", "spank"):
            share = statistics.median(rates[load, trigger]) / statistics.median(without)
            rig.ratio(f"The same with {trigger}", 100 * share, least=97, unit="%")
