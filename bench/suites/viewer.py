"""Rows that time how soon `exampled ui` gives a record of a large, indexed dataset."""

from __future__ import annotations

import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import synthetic
from setting import Setting
from suites.tools import file_of
from support.viewer import Viewer
from table import Row, Table, duration
from timing import pinned
from workload import BINARY

DATASET_BYTES = 5 * 10**9
TARGET_SECONDS = 0.2
ROUNDS = 20


def _link_shards(path: Path, folder: Path) -> None:
    """Every shard is a link to the one file, so the dataset takes no more of the disk."""
    count = -(-DATASET_BYTES // path.stat().st_size)
    shards = [folder / f"clicks-{number:05}-of-{count:05}" for number in range(count)]
    for shard in shards:
        os.link(path, shard)
    subprocess.check_call([BINARY, "index", shards[0]], stderr=subprocess.DEVNULL)
    for shard in shards[1:]:
        os.link(shards[0].with_suffix(".index"), shard.with_suffix(".index"))


def _record_row(viewer: Viewer, seed: int) -> Row:
    files = viewer.report().json()["files"]
    draw, seconds = random.Random(seed), []
    for _ in range(ROUNDS):
        file = draw.randrange(len(files))
        record = draw.randrange(files[file]["records"])
        began = time.perf_counter()
        reply = viewer.ask("records", {"file": file, "from": record, "to": record + 1})
        seconds.append(time.perf_counter() - began)
        assert [each["record"] for each in reply.json()["records"]] == [record]
    cells = [duration(sorted(seconds)[ROUNDS // 2]), duration(max(seconds))]
    met = max(seconds) <= TARGET_SECONDS
    return Row("A record", cells, target=f"≤ {duration(TARGET_SECONDS)}", met=met)


def viewer(setting: Setting) -> Iterator[Table]:
    path = file_of(setting.workload(synthetic.clicks))
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, pinned(setting.cores[:2]):
        _link_shards(path, Path(folder))
        began = time.perf_counter()
        with Viewer(BINARY, folder) as served:
            start = Row("Starting", [duration(time.perf_counter() - began)])
            assert served.report().status == 200
            scan = Row("The report", [duration(time.perf_counter() - began)])
            rows = [start, scan, _record_row(served, setting.seed)]
    yield Table("exampled ui on 5 GB of indexed clicks", ["Median", "Slowest"], rows)
