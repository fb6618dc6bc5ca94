"""Rows that time the command line and the Python client, on clicks."""

from __future__ import annotations

import gzip
import io
import multiprocessing
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

from google.protobuf.proto import parse_length_prefixed

import exampled
import peer
import synthetic
from check import same_bits
from exampled._client._messages import ParseResponse
from service import serving
from setting import Setting
from suites.library import SIDES
from support.tfrecord import tfrecord
from table import Row, Table, megabytes, speedup
from timing import Timing, call_timer, pinned
from workload import BINARY, Workload, cached

COPIES = 32  # Of the batch in a file: enough that starting and stopping count for little.


def file_of(w: Workload) -> Path:
    path = w.batch_path.with_suffix(".tfrecord")
    return cached(path, lambda: tfrecord(peer.read_records(w)) * COPIES)


def _gzipped(plain: Path) -> Path:
    return cached(plain.with_suffix(".tfrecord.gz"), lambda: gzip.compress(plain.read_bytes(), 6))


def _check_command(command: Sequence[str | Path], workload: Workload) -> None:
    stream, found = (
        io.BytesIO(subprocess.check_output(command)),
        defaultdict[str, bytearray](bytearray),
    )
    while response := parse_length_prefixed(ParseResponse, stream):
        for output in response.outputs:
            found[output.name.decode()] += output.values.tensor_content
    for key, parts in peer.RawOp(workload).outputs().items():
        assert found[key] == parts["values"].tobytes() * COPIES, (
            f"{key!r} differs from TensorFlow's"
        )


def _parse_file(setting: Setting, other: Executor, w: Workload, path: Path, target: float) -> Row:
    command: list[str | Path] = [BINARY, "parse", "--spec", w.spec_path, "--format=proto", path]
    _check_command(command, w)
    count = len(peer.read_records(w)) * COPIES

    def dataset(rounds: int) -> Timing:
        return other.submit(peer.time_dataset, w, path, count, rounds).result()

    parse = call_timer(lambda: subprocess.check_call(command, stdout=subprocess.DEVNULL))
    ours, theirs = setting.schedule.by_turns(parse, dataset)
    name = f"{path.name}, {count:,} records, {megabytes(path.stat().st_size)}"
    return speedup(target, name, ours.p50, theirs.p50)


def command_line(setting: Setting) -> Iterator[Table]:
    title = "exampled parse to protobuf on two cores, against a parallel tf.data pipeline"
    if len(setting.cores) < 2:
        yield Table(title, SIDES, [Row("clicks", ["skipped: there is only one core"])])
        return
    w = setting.workload(synthetic.clicks)
    plain = file_of(w)
    packed = _gzipped(plain)

    # This process's TensorFlow is set up for one core, for good.
    spawn = multiprocessing.get_context("spawn")
    with pinned(setting.cores[:2]), ProcessPoolExecutor(1, spawn, peer.use_cores, (2,)) as other:
        rows = [_parse_file(setting, other, w, *case) for case in ((plain, 5), (packed, 2))]
    yield Table(title, SIDES, rows)


def python_client(setting: Setting) -> Iterator[Table]:
    w = setting.workload(synthetic.clicks)
    records, parse_example = peer.read_records(w), peer.to_numpy_call(w)
    with serving(w) as daemon, exampled.Client(daemon.url) as client:
        found = client.parse(records, w.name)
        for key, array in parse_example().items():
            assert same_bits(found[key], array), f"{key!r} differs from TensorFlow's"
        ours, theirs = setting.schedule.by_turns(
            call_timer(lambda: client.parse(records, w.name)), call_timer(parse_example)
        )
    title = "The Python client, from a list of bytes to NumPy arrays, against tf.io.parse_example"
    yield Table(title, SIDES, [speedup(2, w.name, ours.p50, theirs.p50)])
