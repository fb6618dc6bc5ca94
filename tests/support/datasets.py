"""Small datasets whose records say where they belong, and programs that read them."""

from __future__ import annotations

import json
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from support import COMPILED_PACKAGE, ROOT
from support.records import example, ints, strings
from support.tfrecord import frame, tfrecord

SPEC = {
    "features": {
        "id": {"kind": "FixedLenFeature", "dtype": "int64", "shape": []},
        "name": {"kind": "FixedLenFeature", "dtype": "string", "shape": []},
    }
}
PROGRAM_SECONDS = 60


def numbered(number: int) -> bytes:
    return example(id=ints(number), name=strings(f"record {number}"))


def write_shards(
    folder: Path, *counts: int, first: int = 0, pack: Callable[[bytes], bytes] = bytes
) -> Path:
    """Files of these many records, whose ids count from `first`."""
    folder.mkdir(exist_ok=True)
    for shard, count in enumerate(counts):
        path = folder / f"train-{shard:05}-of-{len(counts):05}"
        path.write_bytes(pack(tfrecord(map(numbered, range(first, first + count)))))
        first += count
    return folder


def write_tfds(folder: Path, **splits: list[int]) -> Path:
    """A TFDS folder with shards of these lengths. The ids count on through the splits."""
    folder.mkdir(exist_ok=True)
    first = 0
    for split, counts in splits.items():
        for shard, count in enumerate(counts):
            path = folder / f"set-{split}.tfrecord-{shard:05}-of-{len(counts):05}"
            path.write_bytes(tfrecord(map(numbered, range(first, first + count))))
            first += count
    listed = [{"name": name, "shardLengths": counts} for name, counts in splits.items()]
    (folder / "dataset_info.json").write_text(json.dumps({"name": "set", "splits": listed}))
    return folder


def spoil(path: Path, record: int) -> int:
    """Breaks the checksum of a record in the first of such files. Gives its offset."""
    offset = sum(len(frame(numbered(number))) for number in range(record))
    data = bytearray(path.read_bytes())
    data[offset + 14] ^= 1
    path.write_bytes(data)
    return offset


def ids(batches: Iterable[Any]) -> list[int]:
    return [number for batch in batches for number in batch["id"].tolist()]


def run_python(program: str, *arguments: str | Path, python: str | Path = sys.executable) -> str:
    """The output of a program that must end in time, quietly and well. It has SPEC and `ids`."""
    prelude = (
        f"import os, signal, sys, threading, time\n"
        f"sys.path[:0] = {[str(COMPILED_PACKAGE), str(ROOT / 'tests')]}\n"
        f"import exampled\nfrom support.datasets import SPEC, ids\n"
    )
    # Python warns of any fork() among threads.
    command = python, "-W", "ignore::DeprecationWarning", "-c"
    result = subprocess.run(
        [*command, prelude + textwrap.dedent(program), *arguments],
        capture_output=True,
        text=True,
        timeout=PROGRAM_SECONDS,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout.strip()
