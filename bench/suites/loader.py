"""Rows that time Python in process: epochs from files in the page cache, and parse."""

from __future__ import annotations

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import exampled
import peer
import synthetic
from check import same_bits
from epochs import Cost, Job
from setting import Setting
from suites.library import SIDES
from support import COMPILED_PACKAGE
from support.debian import CACHE
from support.records import example, ints
from support.riegeli import array_record
from support.tfrecord import frame, read_tfrecord, tfrecord
from synthetic import COPY_BOUND, PARSE_BOUND
from table import Row, Table, at_least, at_most, duration, geometric_mean, megabytes, speedup
from timing import Timer, call_timer, pinned, timing_of
from workload import BINARY, Workload, cached

# The loaders that have an environment of their own.
PYTHONS = {"DALI": CACHE / "dali/bin/python", "torchvision": CACHE / "vision/bin/python"}
ENVIRONMENT = {"PYTHONPATH": str(COMPILED_PACKAGE)}
SHARDS = 4
INDEX_BYTES = 16  # The most that a record may add to a dataset's memory.

# By the name that chooses it: the workload, the copies of its records in all, and the batch size.
DATA_SETS = {
    "clicks": (synthetic.clicks, 16, 4096),
    "tokens": (synthetic.tokens, 32, 256),
    "embeddings": (synthetic.embeddings, 24, 256),
    "images": (synthetic.photos, 24, 64),
}


@dataclass(frozen=True)
class Files:
    name: str
    paths: list[str]
    spec: dict[str, Any]
    records: int
    batch_size: int

    def job(self, loader: str = "exampled", repeats: int = 1, **options: Any) -> Job:
        return Job(loader, self.paths * repeats, self.spec, self.batch_size, options)


def write_shards(w: Workload, copies: int) -> list[str]:
    records = peer.read_records(w)
    paths = [w.batch_path.with_name(f"{w.name}-{i:05}-of-{SHARDS:05}") for i in range(SHARDS)]
    for path in paths:
        cached(path, lambda: tfrecord(records) * (copies // SHARDS))
    subprocess.run([BINARY, "index", *paths], check=True, capture_output=True)
    return [*map(str, paths)]


def _write_files(w: Workload, copies: int, batch_size: int) -> Files:
    records, paths = peer.read_records(w), write_shards(w, copies)
    spec = {member: values for member, values in w.spec.items() if member.startswith("dense")}
    first = next(iter(exampled.open(paths, spec).batches(len(records))))
    _check_values({key: first[key] for key in spec["dense_keys"]}, w)
    return Files(w.name, paths, spec, len(records) * copies, batch_size)


def _check_values(batch: dict[str, Any], w: Workload) -> None:
    expected = peer.RawOp(w).outputs()
    for key, found in batch.items():
        values = getattr(found, "values", found)
        assert same_bits(values, expected[key]["values"]), f"{key!r} differs from TensorFlow's"


def _data_sets(setting: Setting) -> list[Files]:
    return [
        _write_files(setting.workload(generator), copies, batch_size)
        for name, (generator, copies, batch_size) in DATA_SETS.items()
        if name in setting.names
    ]


@contextmanager
def _started(job: Job, records: int) -> Iterator[Callable[[], Cost]]:
    """Gives a function that has the loader read an epoch, which must be of so many records."""
    python = PYTHONS.get(job.loader.partition(",")[0], sys.executable)
    command = python, Path(__file__).parents[1] / "epochs.py"
    pipe, environment = subprocess.PIPE, os.environ | ENVIRONMENT
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as process:

        def read_epoch() -> Cost:
            assert process.stdout
            print(file=process.stdin, flush=True)
            cost = Cost(*json.loads(process.stdout.readline()))
            assert cost.records == records, f"{job.loader} read {cost.records} of {records} records"
            return cost

        print(json.dumps(job), file=process.stdin)
        yield read_epoch


def epoch_seconds(setting: Setting, files: Files, clock: str, *jobs: Job) -> list[float]:
    """For each job, on two cores, by the clock "cpu" or "wall"."""

    def timer(read_epoch: Callable[[], Cost]) -> Timer:
        return lambda rounds: timing_of([getattr(read_epoch(), clock) for _ in range(rounds)])

    with pinned(setting.cores[:2]), ExitStack() as stack:
        timers = [timer(stack.enter_context(_started(job, files.records))) for job in jobs]
        return [timing.p50 for timing in setting.schedule.by_turns(*timers)]


def _against(setting: Setting, loader: str, target: float, files: Files) -> Row:
    ours, theirs = epoch_seconds(setting, files, "cpu", files.job(), files.job(loader))
    return speedup(target, files.name, ours, theirs)


def _against_dali(setting: Setting, files: Files) -> Row:
    if any(files.spec["dense_defaults"]):
        return Row(files.name, ["skipped: DALI cannot read optional keys"])
    if not PYTHONS["DALI"].exists():
        return Row(files.name, ["skipped: DALI is not installed"])
    return _against(setting, "DALI", 1.25, files)


def against_peers(setting: Setting) -> Iterator[Table]:
    data_sets = _data_sets(setting)
    rows = [_against(setting, "tf.data", 3, files) for files in data_sets]
    if rows:
        rows.append(geometric_mean(6, rows, len(DATA_SETS)))
    title = "CPU time of an epoch on two cores, from files to NumPy arrays"
    yield Table(f"{title}, against tf.data", ("exampled", "tf.data"), rows)
    rows = [_against_dali(setting, files) for files in data_sets]
    yield Table(f"{title}, against DALI, which verifies no checksums", ("exampled", "DALI"), rows)


def labels(_: Setting) -> Iterator[Table]:
    """The shards are three times as long as the shuffle buffer, which so cannot hide the order."""
    with tempfile.TemporaryDirectory() as folder:
        for shard in range(30):
            records = frame(example(label=ints(shard // 3))) * 30_000
            Path(folder, f"{shard:02}.gz").write_bytes(gzip.compress(records, 1))
        data = exampled.open(folder)
        found = [
            len(set(batch["label"].tolist()))
            for seed in range(5)
            for batch in data.batches(256, shuffle=True, seed=seed, drop_remainder=True)
        ]
    mean = sum(found) / len(found)
    row = at_least(8, "30 sorted gzip shards of 10 labels", [str(min(found))], mean)
    yield Table("Labels in a shuffled batch of 256; the ratio is their mean", ("Least",), [row])


def _as_array_record(files: Files, group: int) -> Files:
    paths = [Path(f"{path}.array_record-of-{group}") for path in files.paths]
    for path in paths:  # The shards are all alike.
        cached(path, lambda: array_record(read_tfrecord(Path(files.paths[0])), group))
    return replace(files, paths=[*map(str, paths)])


def array_records(setting: Setting) -> Iterator[Table]:
    """TFDS writes one record to a chunk. A full shuffle does not suit more."""
    cases = (
        ("1 to a chunk", 1, False),
        ("1 to a chunk, shuffled", 1, True),
        ("256 to a chunk", 256, False),
    )
    rows = []
    for files in _data_sets(setting):
        for name, group, shuffle in cases:
            jobs = (each.job(shuffle=shuffle) for each in (_as_array_record(files, group), files))
            ours, plain = epoch_seconds(setting, files, "cpu", *jobs)
            cells = [duration(ours), duration(plain)]
            rows.append(at_most(1.5, f"{files.name}, {name}", cells, ours / plain))
    title = "CPU time of an epoch on two cores, from uncompressed files"
    yield Table(title, ("ArrayRecord", "TFRecord"), rows)


def _two_threads(setting: Setting, files: Files) -> Row:
    if len(setting.cores) < 2:
        return Row(files.name, ["skipped: there is only one core"])
    two, one = epoch_seconds(setting, files, "wall", files.job(threads=2), files.job(threads=1))
    return at_least(1.7, files.name, [duration(two), duration(one)], one / two)


def threads(setting: Setting) -> Iterator[Table]:
    rows = [_two_threads(setting, files) for files in _data_sets(setting)]
    yield Table("Wall time of an epoch on two cores", ("threads=2", "threads=1"), rows)


def _peak_bytes(files: Files, repeats: int, epochs: int) -> int:
    with _started(files.job(repeats=repeats, shuffle=True), files.records * repeats) as read_epoch:
        return max(read_epoch().peak_bytes for _ in range(epochs))


def memory(setting: Setting) -> Iterator[Table]:
    rows = []
    for files in _data_sets(setting):
        large, small = _peak_bytes(files, 10, epochs=1), _peak_bytes(files, 1, epochs=10)
        allowed = small + INDEX_BYTES * 9 * files.records
        # How many batches are ahead at the peak is up to the scheduler.
        rows.append(at_most(1.1, files.name, [megabytes(large), megabytes(small)], large / allowed))
    title = f"Peak memory of shuffled epochs; the ratio allows {INDEX_BYTES} bytes a record"
    yield Table(title, ("Ten times the files", "As they are"), rows)


def _parse(setting: Setting, w: Workload) -> Row:
    records, spec = peer.read_records(w), w.spec
    _check_values(exampled.parse(records, spec), w)
    ours, theirs = setting.schedule.by_turns(
        call_timer(lambda: exampled.parse(records, spec)), call_timer(peer.parse_example_call(w))
    )
    return speedup(1, w.name, ours.p50, theirs.p50)


def parse(setting: Setting) -> Iterator[Table]:
    generators = *PARSE_BOUND, *COPY_BOUND
    rows = [_parse(setting, w) for w in setting.chosen(generators)]
    if rows:
        rows.append(geometric_mean(8, rows, len(generators)))
    title = "exampled.parse, from a list of bytes to NumPy arrays, against tf.io.parse_example"
    yield Table(title, SIDES, rows)
