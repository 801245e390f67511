"""Real jobs: how soon after its end a job has its summary, and how long the hooks hold Slurm up."""

import re
import statistics
import time

from sandboxlib.cluster import Cluster
from sandboxlib.processes import poll

from .rig import Rig, require

JOBS = 16


def median_delay(cluster: Cluster) -> float:
    """From a job's last command to when the database shows its comment."""
    ends, delays = cluster.folder / "work", {}
    for n in range(JOBS):
        script = f"sleep {3 + n * 0.37:.2f}; date +%s.%N >{ends}/$SLURM_JOB_ID"
        cluster.run("sbatch", "--output=/dev/null", "--chdir", str(ends), "--wrap", script)

    def all_stored() -> bool:
        rows = cluster.sql("SELECT id_job, admin_comment FROM lab_job_table WHERE admin_comment != ''")
        for job, comment in rows:
            require(comment.lower().startswith("js1:h4s"), f"job {job} has {comment}")
            if job not in delays:
                delays[job] = time.time() - float((ends / job).read_text())
        return len(delays) == JOBS

    require(poll(all_stored, 120), "a job got no summary")
    return statistics.median(delays.values())


def plugins(rig: Rig) -> None:
    peer = None
    if rig.jobstats:
        with rig.cluster("none") as cluster:
            # slurmctld gives an epilog no PATH. The peer's logs through `logger`, which is not wanted here.
            script = rig.jobstats / "slurm/slurmctldepilog.sh"
            variables = f"PATH={cluster.env['PATH']} SLURM_CONF={cluster.env['SLURM_CONF']}"
            cluster.layout.write(
                "epilog", ["#!/bin/bash", f"export {variables}", "logger() { :; }", f". {script}"], 0o755
            )
            with (cluster.folder / "slurm.conf").open("a") as conf:
                conf.write(f"EpilogSlurmctld={cluster.folder}/epilog\n")
            cluster.stop("slurmctld")
            cluster.start("slurmctld")
            peer = median_delay(cluster)
            rig.row("Job end to stored, by jobstats' epilog", f"{peer:.2f} s")
    for trigger, unit, nanoseconds, most in (("jobcomp", " µs", 1e3, 20), ("spank", " ms", 1e6, 5)):
        with rig.cluster(trigger, timed=True) as cluster:
            delay = median_delay(cluster)
            rig.row(f"Job end to stored, by {trigger}", f"{delay:.2f} s")
            if peer:
                rig.ratio("The same against jobstats' epilog", delay / peer, most=0.1)
            logs = "".join(log.read_text(errors="replace") for log in cluster.folder.glob("log/*.log"))
            hook = statistics.median(map(int, re.findall(r"stopwatch: (\d+) ns", logs)))
            rig.ratio(f"Median time in the {trigger} hook", hook / nanoseconds, most=most, unit=unit)
