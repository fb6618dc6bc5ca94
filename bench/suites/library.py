"""Rows that time the library in process."""

from __future__ import annotations

import ctypes
import os
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path

import shapes
import synthetic
from peer import RawOp, read_records
from public_shapes import PUBLIC
from sequence_shapes import SEQUENCES
from setting import Setting
from shapes import AWKWARD, OTHERS
from synthetic import COPY_BOUND, PARSE_BOUND
from table import Row, Table, at_least, at_most, duration, geometric_mean, speedup
from timing import Timer, call_timer, pinned, program_timer
from workload import Workload, from_real_file, generated

HEADLINE = PARSE_BOUND + AWKWARD
SYNTHETIC = HEADLINE + PUBLIC + SEQUENCES + OTHERS + COPY_BOUND
_CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
_TIER_FLAGS = {"avx512": "avx512_vbmi2", "avx2": "avx2", "neon": "asimd"}
TIERS = (*(tier for tier, flag in _TIER_FLAGS.items() if flag in _CPU_FLAGS), "portable")
SIDES = ("exampled", "TensorFlow")
REAL_FILES = (
    "adult.tfrecord.gz",
    "taxi_drift.tfrecord.gz",
    "detext.tfrecord",
    "ranking_seq.tfrecord",
    "tfx_seq.tfrecord.gz",
)
MIN_REAL_RECORDS = 1000  # With fewer, TensorFlow's fixed cost for a call would flatter us.


def decode_timer(w: Workload, threads: int = 1, env: Mapping[str, str] | None = None) -> Timer:
    return program_timer("time_decode", w.spec_path, w.batch_path, threads=threads, env=env)


def compile_timer(workload: Workload) -> Timer:
    return program_timer("time_compile", workload.spec_path)


def _against_op(setting: Setting, target: float | None, w: Workload) -> Row:
    setting.checked(w)
    ours, theirs = setting.schedule.by_turns(decode_timer(w), call_timer(RawOp(w)))
    return speedup(target, w.name, ours.p50, theirs.p50)


def against_copy(setting: Setting, target: float | None, w: Workload, size: int) -> Row:
    source = os.urandom(size)
    copy = ctypes.create_string_buffer(len(source))
    memcpy = call_timer(lambda: ctypes.memmove(copy, source, len(source)))
    return _slowdown(setting, target, w.name, decode_timer(w), memcpy)


def _slowdown(
    setting: Setting, target: float | None, name: str, timer: Timer, yardstick: Timer
) -> Row:
    measured, usual = setting.schedule.by_turns(timer, yardstick)
    cells = [duration(measured.p50), duration(usual.p50)]
    return at_most(target, name, cells, measured.p50 / usual.p50)


def _with_mean(target: float | None, rows: list[Row], complete: int) -> list[Row]:
    return [*rows, geometric_mean(target, rows, complete)] if rows else []


def _headline(rows: list[Row]) -> str:
    if len(rows) < len(HEADLINE):
        return ""
    mean = geometric_mean(None, rows, len(rows))
    worst = min(rows, key=lambda row: row.ratio or 0)
    return (
        f"Headline: {mean.ratio:.1f} times TensorFlow over {len(rows)} workloads; "
        f"the worst, {worst.name}, {worst.ratio:.1f} times."
    )


def decode(setting: Setting) -> Iterator[Table]:
    usual = [_against_op(setting, 6, w) for w in setting.chosen(PARSE_BOUND)]
    awkward = [_against_op(setting, 5, w) for w in setting.chosen(AWKWARD)]
    rows = _with_mean(12, usual, len(PARSE_BOUND)) + _with_mean(10, awkward, len(AWKWARD))
    if usual and awkward:
        rows.append(geometric_mean(None, usual + awkward, len(HEADLINE)))
    public = [_against_op(setting, 6, w) for w in setting.chosen(PUBLIC)]
    rows += _with_mean(9, public, len(PUBLIC))
    sequences = [_against_op(setting, 6, w) for w in setting.chosen(SEQUENCES)]
    rows += _with_mean(9, sequences, len(SEQUENCES))
    rows += [_against_op(setting, None, w) for w in setting.chosen(OTHERS)]
    rows += [_against_op(setting, 1.5, w) for w in setting.chosen(COPY_BOUND)]
    title = "Decoding a batch, against ParseExampleV2"
    yield Table(title, SIDES, rows, series="Library", note=_headline(usual + awkward))

    rows = [
        against_copy(setting, 1.3, w, RawOp(w).output_size()) for w in setting.chosen(COPY_BOUND)
    ]
    yield Table(
        "Time to decode a batch, over that to copy its output", ("exampled", "memcpy"), rows
    )


def _real_files(setting: Setting) -> list[str]:
    return [file for file in REAL_FILES if file.split(".")[0] in setting.names]


def _real_workloads(setting: Setting) -> list[Workload]:
    if not (folder := setting.real_data):
        return []
    return [from_real_file(folder / file, MIN_REAL_RECORDS) for file in _real_files(setting)]


def real(setting: Setting) -> Iterator[Table]:
    rows = [_against_op(setting, 6, w) for w in _real_workloads(setting)]
    rows = _with_mean(9, rows, len(REAL_FILES))
    if setting.real_data is None:
        rows = [Row(f, ["skipped: EXAMPLED_REAL_DATA is not set"]) for f in _real_files(setting)]
    title = (
        f"Decoding a real file as one batch (repeated up to {MIN_REAL_RECORDS:,} records), "
        "against ParseExampleV2 or ParseSequenceExampleV2"
    )
    yield Table(title, SIDES, rows)


def _by_tier(setting: Setting, w: Workload) -> list[float]:
    envs = [{"EXAMPLED_CPU": tier} for tier in TIERS]
    timers = [decode_timer(setting.checked(w, env), env=env) for env in envs]
    theirs, *ours = setting.schedule.by_turns(call_timer(RawOp(w)), *timers)
    return [theirs.p50 / timing.p50 for timing in ours]


def tiers(setting: Setting) -> Iterator[Table]:
    ratios = {w.name: _by_tier(setting, w) for w in setting.chosen(HEADLINE)}
    if ratios:
        means = list(map(statistics.geometric_mean, zip(*ratios.values(), strict=True)))
        ratios[f"Geometric mean of {len(ratios)}"] = means
    rows = [Row(name, [f"{ratio:.1f}" for ratio in row]) for name, row in ratios.items()]
    yield Table("Times as fast as ParseExampleV2, by EXAMPLED_CPU", TIERS, rows)


def builds(setting: Setting) -> Iterator[Table]:
    rows = [Row("Every workload", ["skipped: --against names no other library"])]
    if setting.other_build and (setting.other_build / "libexampled.so.1").exists():
        env = {"LD_LIBRARY_PATH": str(setting.other_build)}
        rows = [
            _slowdown(setting, 1, w.name, decode_timer(w), decode_timer(w, env=env))
            for w in setting.chosen(SYNTHETIC) + _real_workloads(setting)
        ]
    yield Table("Time to decode a batch, over another build's", ("This", "Other"), rows)


def _two_threads(setting: Setting, w: Workload) -> Row:
    if len(setting.cores) < 2:
        return Row(w.name, ["skipped: there is only one core"])
    with pinned(setting.cores[:2]):
        two, one = setting.schedule.by_turns(decode_timer(w, threads=2), decode_timer(w))
    count = len(read_records(w))
    rates = [f"{count / timing.mean:,.0f}/s" for timing in (two, one)]
    return at_least(1.8, w.name, rates, one.mean / two.mean)


def threads(setting: Setting) -> Iterator[Table]:
    rows = [_two_threads(setting, w) for w in setting.chosen(PARSE_BOUND)]
    title = "Records decoded on two cores, with a decoder for each thread"
    yield Table(title, ("Two threads", "One thread"), rows)


def _growth(setting: Setting, name: str, large: Workload, small: Workload) -> Row:
    timings = setting.schedule.by_turns(decode_timer(large), decode_timer(small))
    costs = [timing.p50 * 1e6 / w.size for timing, w in zip(timings, (large, small), strict=True)]
    return at_most(1.5, name, list(map(duration, costs)), costs[0] / costs[1])


def scaling(setting: Setting) -> Iterator[Table]:
    rows = []
    for generator in (*PARSE_BOUND, *COPY_BOUND):
        for small in setting.chosen([generator]):
            large = generated(generator, setting.seed, 10 * setting.scale)
            rows.append(_growth(setting, f"{small.name}, batch size", large, small))
    for small in setting.chosen([synthetic.clicks]):
        large = setting.workload(synthetic.clicks_400)
        rows.append(_growth(setting, "clicks, number of features", large, small))
    yield Table("Time to decode a megabyte as the job grows", ("Ten times", "As it is"), rows)


def keys(setting: Setting) -> Iterator[Table]:
    ordinary = setting.workload(synthetic.ordinary_keys)
    awkward = {
        "keys whose quick hashes collide": setting.workload(synthetic.colliding_keys),
        "keys that differ only in the middle": setting.workload(synthetic.middle_keys),
    }
    rows = [
        _slowdown(setting, 3, f"{step} {name}", timer(workload), timer(ordinary))
        for step, timer in (("Compiling", compile_timer), ("Decoding", decode_timer))
        for name, workload in awkward.items()
    ]
    title = f"A spec of {len(ordinary.spec['dense_keys']):,} keys of {synthetic.KEY_SIZE} bytes"
    yield Table(title, ("These keys", "Random keys"), rows)

    many, few = (decode_timer(setting.workload(g)) for g in (shapes.sparse_2000, shapes.sparse_200))
    rows = [_slowdown(setting, 1.5, "4,096 records of 25 keys", many, few)]
    yield Table("Time to decode as a spec gains absent sparse keys", ("2,000", "200"), rows)
