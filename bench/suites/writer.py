"""Rows that time writing. Our side syncs its file to disk, and TensorFlow's does not."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import tensorflow as tf

import exampled
import peer
import synthetic
from setting import Setting
from table import Row, Table, at_least, duration
from timing import call_timer
from workload import CACHE, Workload

GENERATORS = [synthetic.clicks, synthetic.tokens]
ENCODED_BYTES = 16 << 20

Rows = Sequence[dict[str, Any]]


def _rows_of(w: Workload) -> Rows:
    """As Python would hold them: a number for a scalar, and else a list."""
    scalars = {f.key for f in peer.op_form(w.spec) if f.shape == ()}

    def row(record: bytes) -> Iterator[tuple[str, Any]]:
        for key, feature in tf.train.Example.FromString(record).features.feature.items():
            values = list(getattr(feature, feature.WhichOneof("kind")).value)
            yield key, values[0] if key in scalars else values

    return [dict(row(record)) for record in peer.read_records(w)] * (ENCODED_BYTES // w.size)


def _write_of_features(rows: Rows, path: Path) -> None:
    """As TensorFlow's guide does."""

    def feature(value: Any) -> Any:
        values = value if type(value) is list else (value,)
        if type(values[0]) is float:
            return tf.train.Feature(float_list=tf.train.FloatList(value=values))
        return tf.train.Feature(int64_list=tf.train.Int64List(value=values))

    with tf.io.TFRecordWriter(str(path)) as writer:
        for row in rows:
            features = tf.train.Features(feature={key: feature(row[key]) for key in row})
            writer.write(tf.train.Example(features=features).SerializeToString())


def _write_in_place(rows: Rows, path: Path) -> None:
    """Less usual, and quicker."""
    with tf.io.TFRecordWriter(str(path)) as writer:
        for row in rows:
            example = tf.train.Example()
            features = example.features.feature
            for key, value in row.items():
                values = value if type(value) is list else (value,)
                if type(values[0]) is float:
                    features[key].float_list.value.extend(values)
                else:
                    features[key].int64_list.value.extend(values)
            writer.write(example.SerializeToString())


def _messages(path: Path) -> list[Any]:
    batches = tf.data.TFRecordDataset(str(path)).batch(4096).as_numpy_iterator()
    return [tf.train.Example.FromString(record) for batch in batches for record in batch]


def _encode(setting: Setting, w: Workload, folder: Path) -> list[Row]:
    rows, ours, theirs = _rows_of(w), folder / "ours", folder / "theirs"
    table = pa.table({f.key: [row.get(f.key) for row in rows] for f in peer.op_form(w.spec)})

    def from_arrow(spec: Any = None, path: Path = ours) -> None:
        with exampled.Writer(path, spec) as writer:
            writer.write_batch(table)

    def from_dictionaries() -> None:
        with exampled.Writer(ours) as writer:
            for row in rows:
                writer.write(row)

    spec = w.spec
    sides: list[tuple[float | None, str, Callable[[], None]]] = [
        (30, "from Arrow", from_arrow),
        (None, "from Arrow, held to a spec", lambda: from_arrow(spec)),
        (5, "from dictionaries", from_dictionaries),
    ]
    _write_of_features(rows, theirs)
    expected = _messages(theirs)
    for _, name, write in sides:
        write()
        assert _messages(ours) == expected, f"{w.name} {name} differs from TensorFlow's"
    sides.append((None, "from Arrow, with no disk", lambda: from_arrow(path=Path(os.devnull))))
    *timings, usual, in_place = setting.schedule.by_turns(
        *(call_timer(write) for _, _, write in sides),
        call_timer(lambda: _write_of_features(rows, theirs)),
        call_timer(lambda: _write_in_place(rows, theirs)),
    )
    baselines = [duration(usual.p50), duration(in_place.p50)]
    return [
        at_least(
            target,
            f"{w.name}, {len(rows):,} rows {name}",
            [duration(timing.p50), *baselines],
            usual.p50 / timing.p50,
        )
        for (target, name, _), timing in zip(sides, timings, strict=True)
    ]


def encode(setting: Setting) -> Iterator[Table]:
    rows = []
    for w in setting.chosen(GENERATORS):
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            rows += _encode(setting, w, Path(folder))
    title = "Writing rows to a file, against tf.train.Example made of Features and TFRecordWriter"
    yield Table(title, ["exampled", "TensorFlow", "TensorFlow, filled in place"], rows)
