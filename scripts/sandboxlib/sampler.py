"""Exports one node's jobs from /proc under the names of Princeton's cgroup exporter."""

import contextlib
import os
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from .layout import LOOPBACK
from .processes import all_pids, stat, used_cpu_seconds

# By job run, then process. An ended process keeps its last reading, as in a cgroup's counter.
_cpu_seconds: dict[tuple[str, str], dict[tuple[int, str], float]] = {}


def _read_pairs(path: str, between_pairs: str, within_pair: str) -> dict[str, str]:
    pairs = Path(path).read_text(errors="replace").split(between_pairs)
    return dict(pair.partition(within_pair)[::2] for pair in pairs)


def _sample_process(pid: int, node: str, jobs: dict[str, Counter[str]]) -> None:
    env = _read_pairs(f"/proc/{pid}/environ", "\0", "=")
    ours = env.get("SLURM_CONF") == os.environ["SLURM_CONF"] and "SLURM_CPUS_ON_NODE" in env
    if not ours or env.get("SLURMD_NODENAME") != node:
        return
    status, fields = _read_pairs(f"/proc/{pid}/status", "\n", ":"), stat(pid)
    seen = _cpu_seconds.setdefault((env["SLURM_JOB_ID"], env.get("SLURM_RESTART_COUNT", "")), {})
    seen[pid, fields[19]] = used_cpu_seconds(fields)

    job = jobs.setdefault(env["SLURM_JOB_ID"], Counter())
    job["cpus"] = max(job["cpus"], int(env["SLURM_CPUS_ON_NODE"]))
    job["cpu_total_milliseconds"] = round(1000 * sum(seen.values()))
    job["memory_total_bytes"] = int(env.get("SLURM_MEM_PER_NODE", 0)) << 20
    job["memory_rss_bytes"] += int(status["RssAnon"].split()[0]) << 10
    job["memory_shmem_bytes"] += int(status["RssShmem"].split()[0]) << 10


def exposition(node: str) -> str:
    jobs: dict[str, Counter[str]] = {}
    for pid in all_pids():
        with contextlib.suppress(OSError, LookupError):  # it ended, or is another user's
            _sample_process(pid, node, jobs)
    lines = []
    for job_id, job in jobs.items():
        values = {"cpu_total_seconds": job.pop("cpu_total_milliseconds") / 1000, **job}
        lines += [f'cgroup_{name}{{jobid="{job_id}"}} {value}\n' for name, value in values.items()]
    return "".join(lines)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = exposition(sys.argv[1]).encode()
        self.send_response_only(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    HTTPServer((LOOPBACK, int(sys.argv[2])), _Handler).serve_forever()
