"""Rows that read from an S3 server on loopback, which waits 20 ms before each answer."""

from __future__ import annotations

import functools
import gzip
import json
import multiprocessing
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import exampled
from setting import Setting
from support import web
from support.datasets import SPEC, ids, write_shards
from support.records import example, ints, strings
from support.tfrecord import tfrecord
from table import Row, Table, at_most, duration, megabytes
from timing import pinned
from workload import BINARY

DELAY = 0.02
SHARDS, RECORDS_PER_SHARD, RECORD_BYTES = 32, 800, 4000
MANY_SHARDS = 256
RANKS, BATCH_SIZE, TURNS = 4, 256, 3


@dataclass(frozen=True)
class Bucket:
    options: dict[str, str]
    server: Connection

    def open(self, names: str | list[str]) -> exampled.Dataset:
        return exampled.open(names, SPEC, storage_options=self.options)

    def bytes_sent(self) -> int:
        self.server.send(None)
        return int(self.server.recv())

    def cost(self, work: Callable[[], Any]) -> tuple[float, float]:
        """The median bytes and seconds."""
        sizes, times = [], []
        for _ in range(TURNS):
            before, start = self.bytes_sent(), time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
            sizes.append(self.bytes_sent() - before)
        return statistics.median(sizes), statistics.median(times)


def _serve(root: Path, parent: Connection) -> None:
    with web.serve(root) as server:
        server.delay = DELAY
        parent.send(server.s3_options())
        while parent.recv() is None:
            parent.send(server.bytes_sent)


@contextmanager
def _bucket() -> Iterator[tuple[Path, Bucket]]:
    """The folder that is s3://b. Its server has a process of its own, and so its own GIL."""
    with tempfile.TemporaryDirectory(prefix="exampled-bench-") as root:
        Path(root, "b").mkdir()
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(Path(root), theirs)
        )
        process.start()
        try:
            yield Path(root, "b"), Bucket(ours.recv(), ours)
        finally:
            ours.send("stop")
            process.join()


def _write_sets(root: Path, seed: int) -> None:
    noise = random.Random(seed)
    for name in "indexed", "gzip", "indexed-gzip", "tfds":
        (root / name).mkdir()
    for shard in range(SHARDS):
        numbers = range(shard * RECORDS_PER_SHARD, (shard + 1) * RECORDS_PER_SHARD)
        data = tfrecord(
            example(id=ints(number), name=strings(noise.randbytes(RECORD_BYTES)))
            for number in numbers
        )
        name = f"set-train.tfrecord-{shard:05}-of-{SHARDS:05}"
        (root / "indexed" / name).write_bytes(data)
        (root / "tfds" / name).hardlink_to(root / "indexed" / name)
        (root / "gzip" / f"{name}.gz").write_bytes(gzip.compress(data, 1))
        (root / "indexed-gzip" / f"{name}.gz").hardlink_to(root / "gzip" / f"{name}.gz")
    split = {"name": "train", "shardLengths": [str(RECORDS_PER_SHARD)] * SHARDS}
    (root / "tfds/dataset_info.json").write_text(json.dumps({"name": "set", "splits": [split]}))
    indexed = root / "indexed", root / "indexed-gzip"
    subprocess.run([BINARY, "index", *indexed], check=True, capture_output=True)


def _epoch(bucket: Bucket, name: str, shuffle: bool) -> None:
    """The ranks run in turn, and each opens the files for itself."""
    seen = []
    for rank in range(RANKS):
        data = bucket.open(f"s3://b/{name}/")
        seen += ids(data.batches(BATCH_SIZE, shuffle=shuffle, rank=rank, world_size=RANKS))
    assert len(set(seen)) == SHARDS * RECORDS_PER_SHARD, "the epoch lacks records"


def _epoch_rows(bucket: Bucket) -> Iterator[Row]:
    sets = {
        "indexed": "Indexed shards",
        "gzip": "Gzip shards",
        "indexed-gzip": "Indexed gzip shards",
        "tfds": "A TFDS folder",
    }
    for name, title in sets.items():
        costs = (
            bucket.cost(functools.partial(_epoch, bucket, name, each)) for each in (True, False)
        )
        sizes, times = zip(*costs, strict=True)
        yield at_most(1.15, f"{title}, bytes", [*map(megabytes, sizes)], sizes[0] / sizes[1])
        yield at_most(2, f"{title}, time", [*map(duration, times)], times[0] / times[1])


def _opening_rows(root: Path, bucket: Bucket) -> Iterator[Row]:
    folder = write_shards(root / "many", *[100] * MANY_SHARDS)
    urls = [f"s3://b/many/{path.name}" for path in sorted(folder.iterdir())]
    subprocess.run([BINARY, "index", folder], check=True, capture_output=True)
    forms: dict[str, str | list[str]] = {
        "A folder": "s3://b/many",
        "A pattern": "s3://b/many/train-*",
        "`NAME@N`": f"s3://b/many/train@{MANY_SHARDS}",
        "A list": urls,
        "`NAME@N`, as plain HTTP": f"{bucket.options['endpoint_url']}/b/many/train@{MANY_SHARDS}",
    }

    def count(names: str | list[str]) -> int:
        is_web = isinstance(names, str) and names.startswith("http")
        return len(exampled.open(names, SPEC) if is_web else bucket.open(names))

    for title, names in forms.items():
        _, seconds = bucket.cost(functools.partial(count, names))
        yield at_most(50, title, [duration(seconds)], seconds / DELAY)


def remote(setting: Setting) -> Iterator[Table]:
    where = f"S3 on loopback with {duration(DELAY)} added"
    with pinned(setting.cores[:2]), _bucket() as (root, bucket):
        title = f"Opening and counting {MANY_SHARDS} indexed shards, in round trips: {where}"
        yield Table(title, ("Time",), [*_opening_rows(root, bucket)])
        _write_sets(root, setting.seed)
        title = f"An epoch of {SHARDS} shards over all of {RANKS} ranks: {where}"
        yield Table(title, ("Shuffled", "In order"), [*_epoch_rows(bucket)])
