"""Rows that decode images: epochs from shuffled files in the page cache to batches of uint8."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import exampled
from epochs import Job
from setting import Setting
from suites.loader import ENVIRONMENT, PYTHONS, Files, epoch_seconds
from table import Row, Table, at_least, duration, speedup
from workload import BINARY, CACHE

CROPS = ", random crops"

# By the kind in image_files.py: the row's name, the side of a decoded image, and the batch size.
KINDS = {
    "photos": ("JPEGs of 500x375", 224, 50),
    "large": ("JPEGs of 4000x3000", 224, 4),
    "small": ("PNGs of 32x32", 32, 250),
}


def _files(kind: str, crops: bool = False) -> Files:
    name, side, batch_size = KINDS[kind]
    path = CACHE / f"decoded-{kind}.tfrecord"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        command = PYTHONS["torchvision"], Path(__file__).parents[1] / "image_files.py", kind, path
        subprocess.run(command, check=True, env=os.environ | ENVIRONMENT)
    subprocess.run([BINARY, "index", path], check=True, capture_output=True)
    decode = {"from": "image", "shape": [side, side, 3]}
    if kind != "small":
        decode["resize"] = "stretch"
    return Files(name + CROPS * crops, [str(path)], decode, len(exampled.open(path)), batch_size)


def _job(files: Files, loader: str, threads: int = 1) -> Job:
    return files.job(f"{loader}, images", threads=threads, crops=files.name.endswith(CROPS))


def _against(setting: Setting, files: Files, targets: dict[str, float]) -> Iterator[Row]:
    jobs = (_job(files, loader) for loader in ("exampled", *targets))
    ours, *peers = (each / files.records for each in epoch_seconds(setting, files, "cpu", *jobs))
    for (loader, target), theirs in zip(targets.items(), peers, strict=True):
        yield speedup(target, f"{files.name}: {loader}", ours, theirs)


def _two_threads(setting: Setting, files: Files) -> Row:
    if len(setting.cores) < 2:
        return Row(files.name, ["skipped: there is only one core"])
    jobs = (_job(files, "exampled", threads) for threads in (2, 1))
    two, one = (each / files.records for each in epoch_seconds(setting, files, "wall", *jobs))
    return at_least(1.8, files.name, [duration(two), duration(one)], one / two)


def decoding(setting: Setting) -> Iterator[Table]:
    photos = _files("photos", crops=True)
    rows = [
        *_against(setting, photos, {"tf.data": 2, "DALI": 2, "torchvision": 1.5}),
        *_against(setting, _files("large"), {"tf.data": 2}),
        *_against(setting, _files("large", crops=True), {"tf.data": 2}),
        *_against(setting, _files("small"), {"tf.data": 2}),
    ]
    title = "CPU time for an image, from shuffled files to batches of pixels"
    yield Table(title, ("exampled", "Peer"), rows)
    title = "Wall time for an image, on two cores"
    yield Table(title, ("threads=2", "threads=1"), [_two_threads(setting, photos)])
