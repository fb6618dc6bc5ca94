"""Samples: some records, in a folder with every form of them that an interface takes.

data, indexed    The TFRecord file, without and with an index
gzip/            Several shards, each of which is the whole file
spec.json        The inferred spec
schema.pbtxt     The inferred schema, with its suggested domains in force
rows.jsonl       What `parse` prints
shown.jsonl      What `show` prints
*.pb, *.json     The bodies of requests
"""

from __future__ import annotations

import gzip
import itertools
import json
import random
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import synthetic
from support.client import json_request
from support.records import example
from support.tfrecord import frame, read_tfrecord
from support.wire import delimited
from workload import BINARY, parse_request

# A table, lists of tokens, and SequenceExamples. No code was tuned to these files.
REAL_FILES = "adult.tfrecord.gz", "tapas.tfrecord", "ranking_seq.tfrecord"
STAND_INS = synthetic.tabular, synthetic.tokens, synthetic.history
SMALL_RECORDS = 10
LARGE_BYTES = 8 * 10**6
GZIP_SHARDS = 4
SPEC_JSON_FIELD = 3


@dataclass(frozen=True)
class Sample:
    folder: Path  # Its name is also that of the spec in the daemon.
    records: int
    batch_size: int = 256

    @property
    def size(self) -> int:
        return (self.folder / "data").stat().st_size


def _output(folder: Path, *arguments: str) -> bytes:
    return subprocess.run([BINARY, *arguments], cwd=folder, capture_output=True, check=True).stdout


def write_records(folder: Path, data: bytes, spec: bytes | None = None) -> None:
    """Writes the files that every sample has."""
    folder.mkdir()
    for name in "data", "indexed":
        (folder / name).write_bytes(data)
    _output(folder, "index", "indexed")
    (folder / "spec.json").write_bytes(spec or _output(folder, "spec", "data"))


def _bodies(records: Sequence[bytes], spec: bytes) -> dict[str, bytes]:
    request, in_json = parse_request(records), json_request(records)
    tensor = {"name": "serialized", "datatype": "BYTES", "shape": [len(records)]}
    inputs = [tensor | {"data": [{"b64": text} for text in in_json["serialized"]]}]
    return {
        "request.pb": request,
        "with-spec.pb": request + delimited(SPEC_JSON_FIELD, spec),
        "request.json": json.dumps(in_json).encode(),
        "inference.json": json.dumps({"inputs": inputs}).encode(),
        "listing.json": json.dumps({"entries": [{"path": "data", "size": 1}]}).encode(),
    }


def _sample(folder: Path, records: Sequence[bytes]) -> Sample:
    frames = {record: frame(record) for record in set(records)}
    write_records(folder, data := b"".join(frames[record] for record in records))
    (folder / "gzip").mkdir()
    files = {
        **dict.fromkeys((f"gzip/{n}.gz" for n in range(GZIP_SHARDS)), gzip.compress(data, 6)),
        **_bodies(records, (folder / "spec.json").read_bytes()),
        "schema.pbtxt": _output(folder, "spec", "--format=schema", "data").replace(b"# ", b""),
        "rows.jsonl": _output(folder, "parse", "--spec=spec.json", "data"),
        "shown.jsonl": _output(folder, "show", "data"),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return Sample(folder, len(records))


def _kinds(real_data: Path | None, seed: int) -> list[list[bytes]]:
    if real_data:
        return [read_tfrecord(real_data / file) for file in REAL_FILES]
    generated = (generator(random.Random(seed), 1)[1] for generator in STAND_INS)
    return [[example(**record) for record in records] for records in generated]


def small_and_large(
    folder: Path, real_data: Path | None, seed: int
) -> tuple[list[Sample], list[Sample]]:
    """Each kind's first records, and each kind repeated up to LARGE_BYTES."""
    small, large = [], []
    for number, records in enumerate(_kinds(real_data, seed)):
        count = LARGE_BYTES * len(records) // sum(map(len, records))
        repeated = list(itertools.islice(itertools.cycle(records), count))
        small.append(_sample(folder / f"small-{number}", records[:SMALL_RECORDS]))
        large.append(_sample(folder / f"large-{number}", repeated))
    return small, large
