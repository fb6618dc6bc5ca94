"""Snappy files that TensorFlow writes give the records that it was given."""

import random

import pytest
import tensorflow as tf

from support.command import run_command
from support.tfrecord import header, read_tfrecord

DRAW = random.Random(1)
SMALL = [DRAW.randbytes(DRAW.randrange(99)) * 40 for _ in range(900)]
LARGE = DRAW.randbytes(3 << 20)  # It is a block of its own.


@pytest.mark.parametrize(
    "records", [[], [b""], SMALL, [LARGE, *SMALL, LARGE]], ids=["none", "empty", "small", "large"]
)
def test_every_record_is_read(binary, tmp_path, records):
    dataset = tf.data.Dataset.from_tensor_slices(tf.constant(records, tf.string))
    tf.data.experimental.TFRecordWriter(str(tmp_path / "in"), "SNAPPY").write(dataset)
    assert records == [] or (tmp_path / "in").read_bytes()[:12] != header(len(records[0]))
    run_command(binary, "copy", tmp_path / "in", "--output", tmp_path / "out")
    assert read_tfrecord(tmp_path / "out") == records
