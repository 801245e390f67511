"""Boots and stops the sandbox's daemons."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path

from . import processes
from .cgroups import Cgroups
from .layout import DATABASE, LOOPBACK, NODES, SAMPLERS, USER, Layout, accepts
from .layout import write_configuration
from .processes import Process, SandboxError

_HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Cluster:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.folder = layout.folder
        # Variables of a cluster that the host may have must not reach our programs.
        foreign = ("SLURM", "SBATCH_", "SALLOC_", "SRUN_", "SACCT_", "SQUEUE_", "SINFO_", "JOBSUM_")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
        self.env["PATH"] = f"{self.env.get('PATH', os.defpath)}:/usr/sbin"
        self.env["MYSQL_UNIX_PORT"] = f"{self.folder}/db.sock"
        self.env.update(self.exports())

    def exports(self) -> dict[str, str]:
        """The variables that point Slurm's commands and jobsum at this sandbox."""
        exports = {"SLURM_CONF": f"{self.folder}/slurm.conf"}
        # Slurm has no listen address: it binds whatever the host name resolves to.
        try:
            on_loopback = socket.gethostbyname(socket.gethostname()) == LOOPBACK
        except OSError:
            on_loopback = False
        if not on_loopback or "NSS_WRAPPER_HOSTNAME" in os.environ:
            if not any(Path("/usr/lib").glob("*/libnss_wrapper.so")):
                raise SandboxError("libnss-wrapper is needed to stay on loopback: run scripts/setup")
            exports.update(LD_PRELOAD="libnss_wrapper.so", NSS_WRAPPER_HOSTNAME="localhost")
        return exports

    def run(self, *argv: str, stdin: str = "") -> str:
        try:
            done = subprocess.run(argv, input=stdin, env=self.env, capture_output=True, text=True)
        except FileNotFoundError as error:
            raise SandboxError(f"{argv[0]} is not installed: run scripts/setup") from error
        if done.returncode:
            raise SandboxError(f"{' '.join(argv)}: {done.stdout}{done.stderr}")
        return done.stdout

    def sql(self, statements: str, database: str = DATABASE) -> list[list[str]]:
        client = ["mariadb", "--no-defaults", f"--socket={self.folder}/db.sock", f"--user={USER}"]
        client += ["--default-character-set=utf8mb4", "--batch", "--skip-column-names", database]
        return [line.split("\t") for line in self.run(*client, stdin=statements).splitlines()]

    def http(self, server: str, path: str, body: bytes | None = None) -> bytes:
        headers = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}
        request = urllib.request.Request(self.layout.url(server) + path, body, headers if body else {})
        with _HTTP.open(request, timeout=60) as reply:
            return bytes(reply.read())

    def boot(
        self,
        trigger: str,
        plugins: Path,
        slurm_lines: Sequence[str],
        nodes: bool,
        durable: bool = False,
        cpus: int = 4,
        exporter: Sequence[str] = (),
        gpus: int = 0,
    ) -> None:
        """With `durable`, MariaDB syncs to disk as it does in production.

        With the command of jobsum-node-exporter, jobs get real cgroups and it replaces the samplers.
        """
        if exporter:
            self.layout.write("exporter.json", [json.dumps(exporter)])
            self.layout.write("cgroups.json", [json.dumps(Cgroups.create().folders)])
        lines = list(slurm_lines)
        if trigger in ("jobcomp", "both"):
            stock = next(Path("/usr/lib").glob("*/slurm*/auth_munge.so")).parent
            lines += [f"PluginDir={stock}:{plugins}", "JobCompType=jobcomp/jobsum"]
        release = float(".".join(self.run("slurmd", "-V").split()[-1].split(".")[:2]))
        write_configuration(self.layout, lines, release, cpus, bool(exporter), gpus)
        if trigger in ("spank", "both"):
            for_gpus = [f"optional {plugins}/spank_jobsum_gpus.so gpustat={self.folder}/run/gpustat"]
            stack = [f"optional {plugins}/spank_jobsum.so", *(for_gpus if gpus else [])]
            self.layout.write("plugstack.conf", stack)

        self.start("prometheus")  # first, because it takes five seconds to begin scraping
        self.run(
            "mariadb-install-db",
            f"--defaults-file={self.folder}/my.cnf",
            f"--auth-root-socket-user={USER}",
            "--skip-test-db",
            "--skip-name-resolve",
        )
        self.start("munged")
        self.start("mariadbd", ["--skip-debug-no-sync", "--innodb-flush-log-at-trx-commit=1"] * durable)
        self.sql(f"CREATE DATABASE {DATABASE}", "mysql")
        for daemon in ("slurmdbd", "slurmctld", *((*SAMPLERS, *NODES) if nodes else ())):
            self.start(daemon)
        self._wait("slurmctld to register", lambda: self._count("sacctmgr -nP show tres", "gres") > 0)
        if nodes:
            self._wait("idle nodes", lambda: self._count("sinfo -hN -o%T", "idle\n") == len(NODES))
            self.wait_for_scrapes()

    def wait_for_scrapes(self) -> None:
        """Samples from before a quick restart do not count: scraping resumes only five seconds later."""
        began = time.time()
        self._wait("Prometheus to scrape", lambda: self._scraped_nodes(began) == len(NODES))

    def wait_for_samples(self, job: str) -> None:
        """Three new ones make a run long enough for a summary, however its whole seconds fall."""
        began = time.time()

        def sampled() -> bool:
            range_ms = max(1, int(1000 * (time.time() - began)))
            return bool(self._series(f'count_over_time(cgroup_cpus{{jobid="{job}"}}[{range_ms}ms]) >= 3'))

        self._wait(f"samples of job {job}", sampled)

    def start(self, daemon: str, arguments: Sequence[str] = ()) -> None:
        """Starts a daemon of the sandbox with extra arguments, or any command under a new name."""
        if self.process(daemon).alive():
            raise SandboxError(f"{daemon} is already running")
        argv, address = self._command(daemon)
        log = self.folder / "log" / f"{daemon}.log"
        keeper, process = processes.launch([*argv, *arguments], self.env, log)
        (self.folder / "run" / f"{keeper.pid}.keeper").write_text(json.dumps(keeper))
        (self.folder / "run" / f"{daemon}.daemon").write_text(json.dumps(process))

        def listening() -> bool:
            if address and not process.alive():
                raise SandboxError(f"{daemon} stopped:\n{log.read_text(errors='replace')[-2000:]}")
            return not address or accepts(address)

        self._wait(daemon, listening)
        if daemon == "prometheus":
            self._wait("Prometheus to load", lambda: self._scraped_nodes() is not None)

    def process(self, daemon: str) -> Process:
        path = self.folder / "run" / f"{daemon}.daemon"
        return Process(*json.loads(path.read_text())) if path.exists() else Process(0, "")

    def stop(self, daemon: str, number: int = signal.SIGTERM) -> None:
        self.process(daemon).stop(number)

    def compact(self) -> None:
        """Moves Prometheus's samples from its memory into a block, where a real server has its past."""
        name = json.loads(self.http("prometheus", "/api/v1/admin/tsdb/snapshot", b""))["data"]["name"]
        self.stop("prometheus", signal.SIGKILL)
        data = self.folder / "prometheus"
        snapshot = (data / "snapshots" / name).rename(self.folder / "snapshot")
        shutil.rmtree(data)
        snapshot.rename(data)
        self.start("prometheus")

    def keepers(self) -> list[Process]:
        return [Process(*json.loads(path.read_text())) for path in self.folder.glob("run/*.keeper")]

    def destroy(self) -> None:
        cgroups = self._cgroups() or Cgroups({})
        cgroups.thaw()
        for keeper in self.keepers():
            processes.end_all(keeper)
        cgroups.remove()
        shutil.rmtree(self.folder)

    def _cgroups(self) -> Cgroups | None:
        path = self.folder / "cgroups.json"
        return Cgroups(json.loads(path.read_text())) if path.exists() else None

    def _command(self, daemon: str) -> tuple[list[str], int | Path | None]:
        here, port = self.folder, self.layout.port
        if daemon == "munged":
            files = [f"--{kind}-file={here}/munge.{kind}" for kind in ("key", "pid", "seed")]
            argv = ["munged", "--foreground", "--force", f"--origin={LOOPBACK}", *files]
            return [*argv, f"--socket={here}/munge.sock"], here / "munge.sock"
        if daemon == "mariadbd":
            return ["mariadbd", f"--defaults-file={here}/my.cnf"], here / "db.sock"
        if daemon in ("slurmdbd", "slurmctld"):
            return [daemon, "-D"], port(daemon)
        cgroups = self._cgroups()
        if daemon in NODES:
            argv = ["slurmd", "-D", "-N", daemon]
            return cgroups.enter(argv) if cgroups else argv, port(daemon)
        if daemon in SAMPLERS and cgroups:
            argv = json.loads((here / "exporter.json").read_text())
            argv += [f"--slurm.node={daemon.partition('-')[2]}", f"--path.gpustat={here}/run/gpustat"]
            return cgroups.enter([*argv, f"--web.listen-address={LOOPBACK}:{port(daemon)}"]), port(daemon)
        if daemon in SAMPLERS:
            sampler = ["-m", "sandboxlib.sampler", daemon.partition("-")[2], str(port(daemon))]
            path = f"PYTHONPATH={Path(__file__).parent.parent}"
            return ["env", path, sys.executable, *sampler], port(daemon)
        if daemon == "prometheus":
            return [
                "prometheus",
                f"--config.file={here}/prometheus.yml",
                f"--web.listen-address={LOOPBACK}:{port(daemon)}",
                "--web.enable-remote-write-receiver",
                "--web.enable-admin-api",
                f"--storage.tsdb.path={here}/prometheus",
                # Prometheus takes samples as old as half a block, so this lets histories in.
                "--storage.tsdb.min-block-duration=800d",
                "--storage.tsdb.retention.time=10y",
            ], port(daemon)
        if daemon == "victoria-metrics":
            listen = f"-httpListenAddr={LOOPBACK}:{port(daemon)}"
            return [daemon, listen, f"-storageDataPath={here}/vm", "-retentionPeriod=24"], port(daemon)
        if daemon == "nginx":
            return ["nginx", "-e", "stderr", "-p", str(here), "-c", "nginx.conf"], port(daemon)
        return [], None

    def _count(self, command: str, word: str) -> int:
        return self.run(*command.split()).count(word)

    def _scraped_nodes(self, since: float = 0) -> int | None:
        return self._series(f"min_over_time(up[1500ms]) == 1 and timestamp(up) > {since}")

    def _series(self, query: str) -> int | None:
        try:
            reply = json.loads(self.http("prometheus", f"/api/v1/query?query={urllib.parse.quote(query)}"))
        except OSError:
            return None
        return len(reply["data"]["result"])

    def _wait(self, what: str, done: Callable[[], bool]) -> None:
        if not processes.poll(done, 60):
            raise SandboxError(f"timed out waiting for {what}")
