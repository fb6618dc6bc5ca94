"""Workloads: a spec and one batch of records, kept as files under the build directory."""

from __future__ import annotations

import json
import os
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import ROOT
from support.conformance import real_spec
from support.records import example, sequence_example
from support.tfrecord import read_tfrecord
from support.wire import delimited
from synthetic import Generator, Record, Spec

BUILD = ROOT / "build"
CACHE = BUILD / "bench/workloads"
BINARY = Path(os.environ.get("EXAMPLED_BINARY", BUILD / "exampled"))


def parse_request(records: Iterable[bytes]) -> bytes:
    return b"".join(delimited(1, record) for record in records)


def cached(path: Path, make: Callable[[], bytes]) -> Path:
    """Makes the file unless it exists. An interrupted run leaves no part of it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        partial.write_bytes(make())
        partial.replace(path)
    return path


@dataclass(frozen=True)
class Workload:
    name: str
    spec_path: Path
    batch_path: Path  # A ParseRequest, which can be posted as it is.

    @property
    def spec(self) -> Any:
        return json.loads(self.spec_path.read_bytes())

    @property
    def size(self) -> int:
        return self.batch_path.stat().st_size


def _serialized(spec: Spec, record: Record) -> bytes:
    if not (lists := spec.get("sequence_features")):
        return example(**record)
    context = {key: value for key, value in record.items() if key not in lists}
    return sequence_example(context, **{key: record[key] for key in lists})


def generated(generator: Generator, seed: int, scale: int) -> Workload:
    name = generator.__name__
    directory = CACHE / f"seed-{seed}-scale-{scale}"
    spec_path, batch_path = directory / f"{name}.json", directory / f"{name}.pb"
    if not (spec_path.exists() and batch_path.exists()):
        spec, records = generator(random.Random(seed), scale)
        cached(spec_path, lambda: json.dumps(spec).encode())
        cached(batch_path, lambda: parse_request(_serialized(spec, record) for record in records))
    return Workload(name, spec_path, batch_path)


def from_real_file(path: Path, min_records: int) -> Workload:
    """The whole file as one batch, repeated if it has too few records."""
    name = path.name.split(".")[0]
    records = read_tfrecord(path)
    records *= -(-min_records // len(records))
    batch_path = cached(CACHE / f"real/{name}.pb", lambda: parse_request(records))
    return Workload(name, real_spec(path), batch_path)
