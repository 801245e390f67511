"""Where a sandbox keeps things, and the configuration files of its daemons."""

import json
import os
import pwd
import random
import socket
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .processes import SandboxError

CLUSTER = "lab"
DATABASE = "accounting"
LOOPBACK = "127.0.0.1"
NODES = ("node1", "node2")
USER = pwd.getpwuid(os.geteuid()).pw_name

SAMPLERS = tuple(f"sampler-{node}" for node in NODES)
_LISTENERS = ("slurmctld", "slurmdbd", "prometheus", "victoria-metrics", "nginx", *NODES, *SAMPLERS)
_PORT_BLOCK = 60  # srun takes what the listeners leave


@dataclass(frozen=True)
class Layout:
    folder: Path
    base_port: int

    @staticmethod
    def create(folder: Path) -> "Layout":
        if len(os.fsencode(folder)) > 80:
            raise SandboxError(f"{folder} is too long a path for Unix sockets: choose a shorter")
        if folder.exists() and any(folder.iterdir()):
            raise SandboxError(f"{folder} is not empty: name a new folder")
        for sub in ("log", "run", "state", "work", *(f"spool/{node}" for node in NODES)):
            (folder / sub).mkdir(parents=True)
        layout = Layout(folder, _free_ports())
        (folder / "base_port").write_text(str(layout.base_port))
        return layout

    @staticmethod
    def open(folder: Path) -> "Layout":
        if not (folder / "base_port").exists():
            raise SandboxError(f"{folder} holds no sandbox: `scripts/sandbox up` makes one")
        return Layout(folder, int((folder / "base_port").read_text()))

    def port(self, listener: str) -> int:
        return self.base_port + _LISTENERS.index(listener)

    def url(self, listener: str) -> str:
        return f"http://{LOOPBACK}:{self.port(listener)}"

    def write(self, name: str, lines: Iterable[str], mode: int = 0o644) -> None:
        path = self.folder / name
        path.touch(mode)
        path.write_text("".join(f"{line}\n" for line in lines))


def _claim(base_port: int) -> bool:
    """Keeps sandboxes that boot together apart until their daemons listen: it lasts as this process does."""
    with socket.socket(socket.AF_UNIX) as claim:
        try:
            claim.bind(f"\0jobsum sandbox {base_port}")
        except OSError:
            return False
        claim.detach()
    return True


def _free_ports() -> int:
    """A block below the range from which outgoing connections take their ports."""
    for base in random.sample(range(15000, 32000, _PORT_BLOCK), 50):
        if _claim(base) and not any(accepts(port) for port in range(base, base + _PORT_BLOCK)):
            return base
    raise SandboxError("found no free ports on loopback")


def accepts(address: int | Path) -> bool:
    with socket.socket(socket.AF_INET if isinstance(address, int) else socket.AF_UNIX) as probe:
        if isinstance(address, int):
            return probe.connect_ex((LOOPBACK, address)) == 0
        return probe.connect_ex(str(address)) == 0


def write_configuration(
    layout: Layout, slurm_lines: Sequence[str], slurm_release: float, cpus: int, cgroups: bool, gpus: int
) -> None:
    here = layout.folder
    common = [
        f"SlurmUser={USER}",
        f"AuthInfo=socket={here}/munge.sock",
        "AuthType=auth/munge",
        "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny",
    ]
    layout.write("munge.key", [os.urandom(32).hex()], 0o600)
    layout.write("my.cnf", _mariadb(here))
    layout.write("slurmdbd.conf", common + _slurmdbd(layout), 0o600)
    layout.write("slurm.conf", [*common, *_slurm(layout, cpus, gpus), *_tracking(cgroups), *slurm_lines])
    # From 24.05 slurmd makes cgroups unless told not to.
    without = ["CgroupPlugin=disabled"] if slurm_release >= 24.05 else []
    limits = ["ConstrainCores=yes", "ConstrainRAMSpace=yes", "ConstrainSwapSpace=yes"]
    layout.write("cgroup.conf", ["CgroupPlugin=cgroup/v1", *limits] if cgroups else without)
    if gpus:
        # Slurm names a GPU to its jobs only if the file is a device.
        for index in range(gpus):
            (here / f"run/gpu{index}").symlink_to(os.devnull)
        layout.write("gres.conf", [f"NodeName={NODES[0]} Name=gpu File={here}/run/gpu[0-{gpus - 1}]"])
    layout.write("plugstack.conf", [])
    layout.write("prometheus.yml", [json.dumps(_prometheus(layout), indent=2)])
    layout.write(
        "jobsum.toml",
        ["[prometheus]", f'url = "{layout.url("prometheus")}"', 'scrape_interval = "1s"'],
    )


def _mariadb(here: Path) -> list[str]:
    return [
        "[mariadbd]",
        f"user={USER}",
        f"datadir={here}/db",
        f"socket={here}/db.sock",
        f"tmpdir={here}/run",  # at its start MariaDB deletes any server's files there
        "skip-networking",
        "character-set-server=utf8mb4",
        "innodb-buffer-pool-size=256M",
        "innodb-log-file-size=64M",
        "innodb-lock-wait-timeout=900",
        # Nothing here needs to survive a power cut.
        "debug-no-sync",
        "innodb-flush-log-at-trx-commit=2",
        "innodb-file-per-table=0",
    ]


def _slurmdbd(layout: Layout) -> list[str]:
    return [
        "DbdHost=localhost",
        f"DbdAddr={LOOPBACK}",
        f"DbdPort={layout.port('slurmdbd')}",
        f"PidFile={layout.folder}/run/slurmdbd.pid",
        "LogFile=/dev/null",  # in the foreground it also logs to standard error
        "PurgeTXNAfter=1month",
        "StorageType=accounting_storage/mysql",
        "StorageHost=localhost",
        f"StorageUser={USER}",
        f"StorageLoc={DATABASE}",
    ]


def _slurm(layout: Layout, cpus: int, gpus: int) -> list[str]:
    here = layout.folder
    return [
        f"ClusterName={CLUSTER}",
        f"SlurmctldHost=localhost({LOOPBACK})",
        f"SlurmctldPort={layout.port('slurmctld')}",
        f"SrunPortRange={layout.base_port + len(_LISTENERS)}-{layout.base_port + _PORT_BLOCK - 1}",
        f"SlurmdUser={USER}",
        f"StateSaveLocation={here}/state",
        f"SlurmdSpoolDir={here}/spool/%n",
        f"SlurmctldPidFile={here}/run/slurmctld.pid",
        f"SlurmdPidFile={here}/run/%n.pid",
        "SlurmctldLogFile=/dev/null",
        f"SlurmdLogFile={here}/log/%n-steps.log",
        f"PlugStackConfig={here}/plugstack.conf",
        "AccountingStorageType=accounting_storage/slurmdbd",
        f"AccountingStorageHost={LOOPBACK}",
        f"AccountingStoragePort={layout.port('slurmdbd')}",
        f"AccountingStoragePass={here}/munge.sock",
        "AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/shard",
        "GresTypes=gpu,shard",
        "MpiDefault=none",
        "MailProg=/bin/true",
        "SelectType=select/cons_tres",
        "SelectTypeParameters=CR_Core_Memory",
        "DefMemPerCPU=100",
        "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1",
        "SlurmdParameters=config_overrides",
        "ReturnToService=2",
        "KillWait=2",
        *(
            f"NodeName={node} NodeHostname=localhost NodeAddr={LOOPBACK}"
            f" Port={layout.port(node)} CPUs={cpus} RealMemory=4000"
            + (f" Gres=gpu:{gpus}" if gpus and node == NODES[0] else "")
            for node in NODES
        ),
        f"PartitionName=main Nodes={','.join(NODES)} Default=YES MaxTime=INFINITE",
    ]


def _tracking(cgroups: bool) -> list[str]:
    gather, track, task = ("cgroup", "cgroup", "cgroup") if cgroups else ("linux", "linuxproc", "none")
    return [
        f"JobAcctGatherType=jobacct_gather/{gather}",
        f"ProctrackType=proctrack/{track}",
        f"TaskPlugin=task/{task}",
    ]


def _prometheus(layout: Layout) -> dict[str, object]:
    targets = [
        {
            "targets": [f"{LOOPBACK}:{layout.port(sampler)}"],
            "labels": {"instance": f"{node}:9306", "cluster": CLUSTER},
        }
        for node, sampler in zip(NODES, SAMPLERS)
    ]
    return {
        "global": {
            "scrape_interval": "1s",
            # jobsum has no use for it, but it is the step of subqueries, and jobstats' manual sets it so.
            "evaluation_interval": "15s",
            # Remote read adds these to each series, and a query does not.
            "external_labels": {"hostname": "monitor", "replica": "a"},
        },
        "scrape_configs": [{"job_name": "cgroup", "static_configs": targets}],
    }
