"""Writes job records straight into the accounting database, as slurmdbd would have."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from .cluster import Cluster
from .layout import CLUSTER

_NO_VAL = 0xFFFFFFFE
_BASE_STATES = (
    "PENDING RUNNING SUSPENDED COMPLETED CANCELLED FAILED TIMEOUT NODE_FAIL PREEMPTED"
    " BOOT_FAIL DEADLINE OUT_OF_MEMORY"
).split()
STATE_CODES = {name: code for code, name in enumerate(_BASE_STATES)}
STATE_CODES.update(REQUEUED=0x400, RESIZING=0x2000)


@dataclass
class Record:
    """One run. Times are Unix seconds, 0 if not reached; amounts are for the whole job."""

    id: int
    start: int
    end: int
    submit: int = 0  # by default shortly before the start; unique for an id
    cluster: str = CLUSTER
    state: str = "COMPLETED"
    nodes: Sequence[str] = ("node1",)
    cpus: int = 4
    memory_mib: int = 8192
    gres: str = ""  # such as "gpu=2,gpu:a100=2"
    suspended: int = 0
    array: Sequence[int] = (0, _NO_VAL)  # the array's id and the task's
    het: Sequence[int] = (0, _NO_VAL)  # the leader's id and the offset
    user: str = "ana"
    account: str = "chem"
    partition: str = "main"
    name: str = "job"
    limit_minutes: int = 600
    comment: str | None = None
    asked: str = ""  # the requested TRES where they differ, such as "1=4,2=8192"


def insert(cluster: Cluster, records: Sequence[Record]) -> None:
    tres = {name: id_ for name, id_ in cluster.sql("SELECT name, id FROM tres_table")}
    for name in sorted({record.cluster for record in records}):
        own = [record for record in records if record.cluster == name]
        associations = _associations(cluster, name, {(r.user, r.account) for r in own})
        rows = [_row(r, associations[r.user, r.account], tres) for r in own]
        head = f"INSERT INTO {name}_job_table (`{'`,`'.join(rows[0])}`) VALUES "
        values = [f"({','.join(map(_literal, row.values()))})" for row in rows]
        chunks = [",".join(values[first:first + 1000]) for first in range(0, len(values), 1000)]
        cluster.sql("".join(f"{head}{chunk};" for chunk in chunks))


def _associations(
    cluster: Cluster, name: str, owners: set[tuple[str, str]]
) -> dict[tuple[str, str], int]:
    """Slurm takes a job's user name from its association, so the users need no login."""

    def add(*words: str) -> None:
        cluster.run("sacctmgr", "--immediate", "add", *words)

    def known() -> dict[tuple[str, str], int]:
        rows = cluster.sql(f"SELECT user, acct, id_assoc FROM {name}_assoc_table")
        return {(user, account): int(id_) for user, account, id_ in rows}

    if [name] not in cluster.sql("SELECT name FROM cluster_table"):
        add("cluster", name)
    present = known()
    missing = owners - present.keys()
    for account in sorted({account for _, account in missing}):
        if ("", account) not in present:
            add("account", account, f"cluster={name}")
        users = ",".join(user for user, owner in missing if owner == account)
        add("user", users, f"account={account}", f"cluster={name}")
    return known() if missing else present


def _row(record: Record, association: int, tres_ids: dict[str, str]) -> dict[str, str | int | None]:
    tres = f"1={record.cpus},2={record.memory_mib},4={len(record.nodes)}"
    for name, count in re.findall(r"([^,=]+)=(\d+)", record.gres):
        tres += f",{tres_ids[name]}={count}"
    submit = record.submit or (record.start or record.end) - 5
    uid = 100_000 + zlib.crc32(record.user.encode()) % 100_000
    return {
        "id_job": record.id,
        "id_array_job": record.array[0],
        "id_array_task": record.array[1],
        "het_job_id": record.het[0],
        "het_job_offset": record.het[1],
        "job_name": record.name,
        "account": record.account,
        "partition": record.partition,
        "admin_comment": record.comment,
        "state": STATE_CODES[record.state],
        "nodelist": ",".join(record.nodes) if record.start else "None assigned",
        "nodes_alloc": len(record.nodes) if record.start else 0,
        "cpus_req": record.cpus,
        "mem_req": record.memory_mib // len(record.nodes),
        "tres_req": record.asked or tres,
        "tres_alloc": tres if record.start else "",
        "timelimit": record.limit_minutes,
        "time_submit": submit,
        "time_eligible": submit,
        "time_start": record.start,
        "time_end": record.end,
        "time_suspended": record.suspended,
        "id_assoc": association,
        "id_user": uid,
        "id_group": uid,
        "id_qos": 1,
        "flags": 4,  # started by the main scheduler
        **dict.fromkeys(("id_resv", "id_wckey", "priority", "state_reason_prev"), 0),
    }


def _literal(value: str | int | None) -> str:
    if isinstance(value, str):
        return f"CONVERT(x'{value.encode().hex()}' USING utf8mb4)"
    return "NULL" if value is None else str(value)
