"""Loads samples into Prometheus or VictoriaMetrics through the remote write protocol."""

import struct
from collections.abc import Iterable, Mapping, Sequence

import snappy

from .cluster import Cluster

Samples = Sequence[tuple[int, float]]  # Unix milliseconds and value, oldest first
Series = tuple[Mapping[str, str], Samples]

_REQUEST_BYTES = 4 << 20
# A Sample message of fixed size: these times always take six bytes as a varint.
_SAMPLE = struct.Struct("<3sdB6B")


def send(cluster: Cluster, server: str, series: Iterable[Series]) -> None:
    body = bytearray()
    for labels, samples in series:
        body += _field(1, _labels(labels) + _samples(samples))
        if len(body) > _REQUEST_BYTES:
            cluster.http(server, "/api/v1/write", snappy.compress(bytes(body)))
            body.clear()
    if body:
        cluster.http(server, "/api/v1/write", snappy.compress(bytes(body)))
    if server == "victoria-metrics":
        cluster.http(server, "/internal/force_flush")


def _labels(labels: Mapping[str, str]) -> bytes:
    pairs = sorted((name.encode(), value.encode()) for name, value in labels.items() if value)
    return b"".join(_field(1, _field(1, name) + _field(2, value)) for name, value in pairs)


def _samples(samples: Samples) -> bytes:
    return b"".join(
        _SAMPLE.pack(
            b"\x12\x10\x09", value, 0x10,
            t & 127 | 128, t >> 7 & 127 | 128, t >> 14 & 127 | 128,
            t >> 21 & 127 | 128, t >> 28 & 127 | 128, t >> 35,
        )
        for t, value in samples
    )


def _field(number: int, payload: bytes) -> bytes:
    head, length = bytearray([number << 3 | 2]), len(payload)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes(head) + bytes([length]) + payload
