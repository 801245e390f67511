"""Backfills of generated histories, and what can be asked of them afterwards."""

import base64
import gzip
import json
import random
import sys
import time
from pathlib import Path
from typing import Any

from sandboxlib.cluster import Cluster
from sandboxlib.filling import fill
from sandboxlib.history import History

from .rig import Rig, cpu_seconds, median_seconds, memory_mb, require, timed

PEER_JOBS = 40
Truths = list[dict[str, Any]]


def add_history(rig: Rig, cluster: Cluster, server: str, runs: int, first_id: int) -> Truths:
    """Every history has 10,000 runs a day."""
    made = History(rig.seed + first_id, runs / 10_000, first_id)
    truths = fill(cluster, server, list(made.allocations(runs)), rig.seed, 30)
    if server == "prometheus":
        cluster.compact()
    return [truth for truth in truths if truth["cluster"] == "lab"]


def check_stored(cluster: Cluster, truths: Truths) -> None:
    rows = cluster.sql("SELECT id_job, state, time_end, admin_comment FROM lab_job_table")
    stored = {tuple(map(int, row[:3])): row[3] for row in rows}
    for truth in truths:
        token = stored[truth["id"], truth["state"], truth["end"]]
        if truth["expect"] != "summary":
            require(
                token == (f"JS1:{truth['expect']}" if truth["expect"] else "NULL"), f"{token} for {truth}"
            )
            continue
        nodes = json.loads(gzip.decompress(base64.b64decode(token[4:])))["nodes"]
        for name, node in truth["nodes"].items():
            exact = all(nodes[name].get(key) == node.get(key) for key in ("used_memory", "gpu_used_memory"))
            require(
                exact and abs(nodes[name]["total_time"] - node["total_time"]) < 0.11, f"{nodes} for {truth}"
            )


def peer_loop(cluster: Cluster, server: str, truths: Truths) -> tuple[float, float]:
    """jobstats' way to backfill. Returns its jobs a second, and the server's CPU seconds for each."""
    ids = [str(truth["id"]) for truth in random.sample([t for t in truths if t["expect"]], PEER_JOBS)]
    began, cpu_before = time.perf_counter(), cpu_seconds(cluster, server)
    for job in ids:
        token = cluster.run("jobstats", "-f", "-b", job).strip()
        cluster.run(
            "sacctmgr", "-i", "update", "job", "where", f"jobid={job}", "set", f"AdminComment=JS1:{token}"
        )
    rate, cpu = PEER_JOBS / (time.perf_counter() - began), cpu_seconds(cluster, server) - cpu_before
    cluster.sql("UPDATE lab_job_table SET admin_comment = NULL")
    return rate, cpu / PEER_JOBS


def backfill(rig: Rig, cluster: Cluster, server: str, truths: Truths) -> tuple[float, float, float]:
    """Returns the runs a second, the server's CPU seconds for each, and jobsum's peak megabytes."""
    cpu_before = cpu_seconds(cluster, server)
    timing = timed(cluster, rig.jobsum, "backfill")
    cpu = (cpu_seconds(cluster, server) - cpu_before) / len(truths)
    check_stored(cluster, truths)
    rate = len(truths) / timing.seconds
    figures = f"{rate:,.0f} runs/s, {timing.peak_mb:.0f} MB, {1000 * cpu:.3f} ms of server CPU each"
    rig.row(f"Backfill of {len(truths):,} runs from {server}", figures)
    return rate, cpu, timing.peak_mb


def on_prometheus(rig: Rig) -> None:
    with rig.cluster() as cluster:
        small = add_history(rig, cluster, "prometheus", rig.count(5000), 100_000)
        small_rate, _, _ = backfill(rig, cluster, "prometheus", small)
    with rig.cluster() as cluster:
        truths = add_history(rig, cluster, "prometheus", rig.count(50_000), 200_000)
        peer = peer_loop(cluster, "prometheus", truths) if rig.jobstats else None
        rate, cpu, peak_mb = backfill(rig, cluster, "prometheus", truths)
        rig.ratio("Time for ten times the runs", 10 * small_rate / rate, most=11)
        rig.ratio("Memory of the backfill", peak_mb, most=200, unit=" MB")
        if peer:
            rig.row("jobstats' loop", f"{peer[0]:.1f} jobs/s, {1000 * peer[1]:.1f} ms of server CPU each")
            rig.ratio("Backfill against jobstats' loop", rate / peer[0], least=400)
            rig.ratio("jobstats' Prometheus CPU against jobsum's", peer[1] / cpu, least=80)
        [[mean]] = cluster.sql("SELECT AVG(LENGTH(admin_comment)) FROM lab_job_table")
        [[logged]] = cluster.sql(
            "SELECT AVG(LENGTH(CONCAT_WS('', name, actor, cluster, info)))"
            " FROM txn_table WHERE info LIKE '%JS1:%'"
        )
        rig.row(
            "Mean bytes of text for a run",
            f"{float(mean):.0f} in the job table, {float(logged):.0f} in txn_table",
        )
        rig.row(
            "A second backfill", f"{len(truths) / timed(cluster, rig.jobsum, 'backfill').seconds:,.0f} runs/s"
        )
        reports(rig, cluster)

        cluster.sql("CREATE TABLE kept AS SELECT job_db_inx, admin_comment AS token FROM lab_job_table")
        written, seconds = map(float, cluster.run(str(rig.build / "bench/write_loop")).split())
        rig.row("Bare write loop", f"{written / seconds:,.0f} runs/s")
        rig.ratio("Backfill against the bare write loop", 100 * rate * seconds / written, least=60, unit="%")
        cluster.sql("UPDATE lab_job_table JOIN kept USING (job_db_inx) SET admin_comment = token")
        usage(rig, cluster)


def reports(rig: Rig, cluster: Cluster) -> None:
    rows = cluster.sql(
        "SELECT id_job FROM lab_job_table WHERE NOT id_array_job AND NOT het_job_id GROUP BY id_job"
        " HAVING COUNT(*) = 1 AND MIN(admin_comment) LIKE 'JS1:H%' ORDER BY RAND() LIMIT 25"
    )
    require("efficiency=" in cluster.run(rig.jobsum, rows[0][0]), "a report without figures")
    ours = median_seconds(cluster, [[rig.jobsum, job] for [job] in rows])
    rig.row("Report from a stored summary", f"{1000 * ours:.1f} ms")
    if rig.jobstats:
        rig.ratio(
            "Report against jobstats",
            median_seconds(cluster, [["jobstats", job] for [job] in rows]) / ours,
            least=12,
        )
    for word in ("-f", "--html", "doctor"):
        taken = median_seconds(cluster, [[rig.jobsum, word, job] for [job] in rows])
        rig.row(f"`jobsum {word} JOBID`", f"{1000 * taken:.1f} ms")


def usage(rig: Rig, cluster: Cluster) -> None:
    """Over four copies of the history."""
    columns = [name for name, *_ in cluster.sql("SHOW COLUMNS FROM lab_job_table") if name != "job_db_inx"]
    ids = ("id_job", "id_array_job", "het_job_id")
    for offset in (1_000_000, 2_000_000):
        values = ",".join(
            f"IF({name}, {name} + {offset}, 0)" if name in ids else f"`{name}`" for name in columns
        )
        cluster.sql(f"INSERT INTO lab_job_table (`{'`,`'.join(columns)}`) SELECT {values} FROM lab_job_table")
    [[runs]] = cluster.sql("SELECT COUNT(*) FROM lab_job_table WHERE time_start")
    ours = timed(cluster, rig.jobsum, "usage", "--by=job", "--format=csv")
    require(len(ours.output.splitlines()) > 0.9 * int(runs), "usage left jobs out")
    rig.row(f"`usage` over {int(runs):,} runs", f"{ours.seconds:.1f} s")
    rig.ratio("Memory of `usage`", ours.peak_mb, most=200, unit=" MB")
    rig.ratio(
        "`usage` against `sacct -X`",
        ours.seconds / timed(cluster, "sacct", "-aX", "-Snow-7days").seconds,
        most=1.5,
    )
    if rig.reportseff:
        program = [
            "env",
            f"PYTHONPATH={rig.reportseff / 'src'}",
            sys.executable,
            "-c",
            "from reportseff.console import main; main()",
        ]
        peer = timed(cluster, *program, "--since=d=7", "--parsable", "--format=+GPUEff,GPUMem")
        require(len(peer.output.splitlines()) > 0.9 * int(runs), "reportseff left jobs out")
        rig.ratio("reportseff against `usage`", peer.seconds / ours.seconds, least=8)


def on_victoria_metrics(rig: Rig) -> None:
    server = "victoria-metrics"
    with rig.cluster() as cluster:
        cluster.start(server)
        rig.point_at(cluster, server)
        truths = add_history(rig, cluster, server, rig.count(50_000), 100_000)
        peer = peer_loop(cluster, server, truths) if rig.jobstats else None
        rate, _, _ = backfill(rig, cluster, server, truths)
        if peer:
            rig.ratio(f"The same against jobstats' loop ({peer[0]:.1f} jobs/s)", rate / peer[0], least=200)


def wide_job(rig: Rig) -> None:
    def on_fresh_server(*argv: str) -> tuple[float, float]:
        """The median seconds, and by how many megabytes the server's peak rose."""
        cluster.stop("prometheus")
        cluster.start("prometheus")
        pid = cluster.process("prometheus").pid
        Path(f"/proc/{pid}/clear_refs").write_text("5")
        before = memory_mb(pid)
        return median_seconds(cluster, [argv] * 3), memory_mb(pid) - before

    with rig.cluster() as cluster:
        allocation = History(rig.seed, 0, 100_000).wide(rig.count(64), 4, 2)
        truths = fill(cluster, "prometheus", [allocation], rig.seed, 30)
        cluster.compact()
        seconds, server_mb = on_fresh_server(rig.jobsum, "-f", "-b", "100000")
        peak_mb = timed(cluster, rig.jobsum, "backfill").peak_mb
        check_stored(cluster, truths)
        work = f"{len(allocation[0].nodes)} nodes x 4 GPUs x 2 days"
        rig.row(work, f"{seconds:.2f} s, {peak_mb:.0f} MB; the server grew by {server_mb:.0f} MB")
        if rig.jobstats:
            peer_seconds, peer_mb = on_fresh_server("jobstats", "-f", "-b", "100000")
            rig.ratio("The same against jobstats", peer_seconds / seconds, least=3)
            rig.ratio(
                f"The server's growth against jobstats' {peer_mb:.0f} MB", server_mb / max(peer_mb, 1), most=1
            )
