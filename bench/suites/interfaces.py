"""Rows that time every interface on records that no code was tuned to, beside another build.

The commands and Python have two cores. The daemon has one, which its client shares.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from builds import Build, Result, Side, by_turns, started
from interface_cases import CASES, Call, Case, Command
from samples import LARGE_BYTES, SMALL_RECORDS, Sample, small_and_large, write_records
from setting import Setting
from support.records import example, ints
from support.tfrecord import frame, tfrecord
from table import Row, Table, at_least, at_most, duration, megabytes
from timing import Schedule, pinned
from workload import CACHE


@dataclass(frozen=True)
class Bench:
    schedule: Schedule
    folder: Path
    builds: Sequence[Build]  # This one comes first.
    small: Sequence[Sample]
    large: Sequence[Sample]

    def compare(self, case: Case, samples: Sequence[Sample]) -> list[Result]:
        return by_turns(self.schedule, *(Side(build, case, samples) for build in self.builds))


@contextmanager
def _bench(setting: Setting) -> Iterator[Bench]:
    # There are some 300 sides to time, so each has half of the usual turn.
    schedule = replace(setting.schedule, turn_seconds=setting.schedule.turn_seconds / 2)
    CACHE.mkdir(parents=True, exist_ok=True)
    with pinned(setting.cores[:2]), tempfile.TemporaryDirectory(dir=CACHE) as folder:
        small, large = small_and_large(Path(folder), setting.real_data, setting.seed)
        os.sync()  # Otherwise the disk's work on the samples would slow the first rows.
        with started(setting.other_build, small + large) as builds:
            yield Bench(schedule, Path(folder), builds, small, large)


def _source(setting: Setting) -> str:
    return "real records" if setting.real_data else "synthetic records"


def _no_slower(ours: Result, theirs: Result) -> tuple[float, float]:
    """How many times as fast we are, and the least that the noise of the turns can explain."""
    return theirs.cost.wall / ours.cost.wall, 1 / (1 + ours.spread.wall + theirs.spread.wall)


def _interface(bench: Bench, name: str, case: Case) -> Row:
    sizes = [bench.small, bench.large] if case.reads_records else [bench.small]
    cells, verdicts = [], []
    for samples in sizes:
        ours, *others = bench.compare(case, samples)
        verdicts += [_no_slower(ours, theirs) for theirs in others]
        cells += [duration(ours.cost.wall), f"{verdicts[-1][0]:.2f}" if others else ""]
    if case.reads_records:
        is_per_record = isinstance(case, Call) and case.is_per_record
        size = sum(each.size / (each.records if is_per_record else 1) for each in bench.large)
        cells.append(f"{size / len(bench.large) / ours.cost.cpu / 1e6:,.0f}")
    target = ", ".join(f"≥ {least:.2f}" for _, least in verdicts)
    met = all(ratio >= least for ratio, least in verdicts) if verdicts else None
    return Row(name, cells, target=target, met=met)


def interfaces(setting: Setting) -> Iterator[Table]:
    with _bench(setting) as bench:
        rows = [_interface(bench, name, case) for name, case in CASES.items()]
    large = megabytes(LARGE_BYTES)
    columns = f"{SMALL_RECORDS} records", "Speed-up", large, "Speed-up", "MB per CPU second"
    note = "A speed-up is over the build of --against, and is blank if that lacks the interface."
    yield Table(f"Every interface, on {_source(setting)}", columns, rows, note=note)


def _on_files(files: str) -> dict[str, Case]:
    return {
        "parse": Command(
            f"exampled parse --spec spec.json --format proto --batch-size {{batch_size}} {files}"
        ),
        "inspect": Command(f"exampled inspect {files}"),
        "inspect --spec": Command(f"exampled inspect --spec spec.json {files}"),
        "count": Command(f"exampled count {files}"),
        "an epoch": Call(f"drain(exampled.open('{files}', spec).batches(batch_size))"),
    }


# The times as fast as 1.1.0 that each must be.
GZIP_TARGETS = {"parse": 1.5, "inspect": 1.5, "count": 1.5, "an epoch": 1.5}
SPARSE_TARGETS = {"inspect --spec": 10, "parse": 1, "an epoch": 1}
CPU_TARGETS = {
    "show": 3,
    "write --spec": 2,
    "write": 1,
    "inspect --stats": 1.5,
    "data[i]": 2.5,
    "parse of one record": 4,
}
SHUFFLED_EPOCH = Call("drain(exampled.open('shards', spec).batches(batch_size, shuffle=True))")


def _sparse_keys(folder: Path, keys: int) -> Sample:
    """Each record has one key. The number of batches is fixed, so output grows as input does."""
    features = {f"key_{n}": {"kind": "VarLenFeature", "dtype": "int64"} for n in range(keys)}
    data = tfrecord(example(**{key: ints(1)}) for key in features) * 2
    write_records(folder, data, json.dumps({"features": features}).encode())
    return Sample(folder, 2 * keys, batch_size=keys // 6)


def _shards(folder: Path, count: int) -> Sample:
    write_records(folder, data := frame(example(label=ints(1))) * SMALL_RECORDS)
    (folder / "shards").mkdir()
    for number in range(count):
        (folder / f"shards/{number:05}.tfrecord").write_bytes(data)
    return Sample(folder, count * SMALL_RECORDS)


def _speedup(target: float, name: str, results: Sequence[Result], clock: str = "wall") -> Row:
    seconds = [getattr(result.cost, clock) for result in results]
    cells = list(map(duration, seconds))
    return at_least(target, name, cells, seconds[1] / seconds[0]) if cells[1:] else Row(name, cells)


def _growth(bench: Bench, target: float, name: str, case: Case, *samples: Sample) -> Row:
    sides = (Side(bench.builds[0], case, [sample]) for sample in samples)
    larger, smaller = (result.cost.wall for result in by_turns(bench.schedule, *sides))
    return at_most(target, name, [duration(larger), duration(smaller)], larger / smaller)


def targets(setting: Setting) -> Iterator[Table]:
    """The targets are for a build of 1.1.0 as the other."""
    with _bench(setting) as bench:
        gzipped, plain = _on_files("gzip"), _on_files("data")
        keys = [_sparse_keys(bench.folder / f"keys-{n}", n) for n in (6000, 3000)]
        shards = [_shards(bench.folder / f"shards-{n}", n) for n in (20_000, 2000)]
        rows = [
            _speedup(target, f"Gzip shards: {name}", bench.compare(gzipped[name], bench.large))
            for name, target in GZIP_TARGETS.items()
        ]
        rows += [
            _speedup(target, f"6,000 sparse keys: {name}", bench.compare(plain[name], keys[:1]))
            for name, target in SPARSE_TARGETS.items()
        ]
        rows += [
            _speedup(target, f"{name}, CPU time", bench.compare(CASES[name], bench.large), "cpu")
            for name, target in CPU_TARGETS.items()
        ]
        name = "A shuffled epoch of 20,000 shards"
        rows.append(_speedup(1, name, bench.compare(SHUFFLED_EPOCH, shards[:1])))
        title = f"Time on two cores, on {_source(setting)}, against another build"
        yield Table(title, ("This", "Other"), rows)

        rows = [
            _growth(bench, 2.5, f"Twice the records and sparse keys: {name}", plain[name], *keys)
            for name in SPARSE_TARGETS
        ]
        name = "Ten times the shards: a shuffled epoch"
        rows.append(_growth(bench, 12, name, SHUFFLED_EPOCH, *shards))
        yield Table("Time on two cores as the job grows", ("Larger", "Smaller"), rows)
