"""Rows that time the library in process."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping

import synthetic
from peer import RawOp, read_records
from setting import Setting
from synthetic import COPY_BOUND, PARSE_BOUND
from table import Row, Table, at_least, at_most, duration, geometric_mean, speedup
from timing import Timer, call_timer, pinned, program_timer
from workload import Workload, from_real_file, generated

PORTABLE = {"EXAMPLED_CPU": "portable"}
SIDES = ("exampled", "TensorFlow")
REAL_FILES = (
    "adult.tfrecord.gz",
    "taxi_drift.tfrecord.gz",
    "detext.tfrecord",
    "ranking_seq.tfrecord",
)
MIN_REAL_RECORDS = 1000  # With fewer, TensorFlow's fixed cost for a call would flatter us.


def decode_timer(w: Workload, threads: int = 1, env: Mapping[str, str] | None = None) -> Timer:
    return program_timer("time_decode", w.spec_path, w.batch_path, threads=threads, env=env)


def compile_timer(workload: Workload) -> Timer:
    return program_timer("time_compile", workload.spec_path)


def _against_op(
    setting: Setting, target: float | None, w: Workload, env: Mapping[str, str] | None = None
) -> Row:
    setting.checked(w, env)
    ours, theirs = setting.schedule.by_turns(decode_timer(w, env=env), call_timer(RawOp(w)))
    return speedup(target, w.name, ours.p50, theirs.p50)


def _against_memcpy(setting: Setting, w: Workload) -> Row:
    source = w.batch_path.read_bytes()
    copy = ctypes.create_string_buffer(len(source))
    memcpy = call_timer(lambda: ctypes.memmove(copy, source, len(source)))
    ours, theirs = setting.schedule.by_turns(decode_timer(w), memcpy)
    return speedup(None, w.name, ours.p50, theirs.p50)


def decode(setting: Setting) -> Iterator[Table]:
    rows = [_against_op(setting, 5, w) for w in setting.chosen(PARSE_BOUND)]
    if rows:
        rows.append(geometric_mean(10, rows, len(PARSE_BOUND)))
    rows += [_against_op(setting, 1.5, w) for w in setting.chosen(COPY_BOUND)]
    yield Table("Decoding a batch, against ParseExampleV2", SIDES, rows, series="Library")

    rows = [_against_memcpy(setting, w) for w in setting.chosen(COPY_BOUND)]
    yield Table("Decoding a batch, against copying its bytes", ("exampled", "memcpy"), rows)


def real(setting: Setting) -> Iterator[Table]:
    rows = []
    for file in REAL_FILES:
        if (name := file.split(".")[0]) not in setting.names:
            continue
        if setting.real_data is None:
            rows.append(Row(name, ["skipped: EXAMPLED_REAL_DATA is not set"]))
        else:
            workload = from_real_file(setting.real_data / file, MIN_REAL_RECORDS)
            rows.append(_against_op(setting, 6, workload))
    title = (
        f"Decoding a real file as one batch (repeated up to {MIN_REAL_RECORDS:,} records), "
        "against ParseExampleV2 or ParseSequenceExampleV2"
    )
    yield Table(title, SIDES, rows)


def portable(setting: Setting) -> Iterator[Table]:
    rows = [_against_op(setting, None, w, PORTABLE) for w in setting.chosen(PARSE_BOUND)]
    if rows:
        rows.append(geometric_mean(4, rows, len(PARSE_BOUND)))
    title = "Decoding a batch with EXAMPLED_CPU=portable, against ParseExampleV2"
    yield Table(title, SIDES, rows, series="Library, portable path")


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
    rows = []
    for step, timer in (("Compiling", compile_timer), ("Decoding", decode_timer)):
        for name, workload in awkward.items():
            slow, usual = setting.schedule.by_turns(timer(workload), timer(ordinary))
            cells = [duration(slow.p50), duration(usual.p50)]
            rows.append(at_most(3, f"{step} {name}", cells, slow.p50 / usual.p50))
    title = f"A spec of {len(ordinary.spec['dense_keys']):,} keys of {synthetic.KEY_SIZE} bytes"
    yield Table(title, ("These keys", "Random keys"), rows)
