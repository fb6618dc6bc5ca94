"""`repr` of a batch, a dataset and a loader."""

import numpy as np
import pytest

import exampled
from support.datasets import write_shards
from support.messages import ranking_list
from support.records import example, floats, ints, sequence_example, steps, strings
from support.tfrecord import tfrecord

FEATURES = {
    "point": exampled.FixedLenFeature([2], "float32", cast="float16"),
    "tags": exampled.VarLenFeature("string"),
    "clicks": exampled.RaggedFeature("int64"),
}
RECORD = example(point=floats(1, 2), tags=strings("a", "b", "c"), clicks=ints(7))


def test_a_batch():
    batch = exampled.parse([RECORD, b"\xff", RECORD], FEATURES, on_error="skip")
    assert repr(batch).splitlines() == [
        "<exampled.Batch of 2 records, with 1 skipped",
        "  point   float16 [2, 2]",
        "  tags    string [2, 3] sparse",
        "  clicks  int64 [2, None] ragged>",
    ]


def test_a_dataset_and_its_loader(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(tfrecord([RECORD]))
    data = exampled.open(tmp_path, FEATURES)
    assert repr(data).splitlines() == [
        f"<exampled.Dataset of {tmp_path}/a and 1 more file",
        "  point   float16 [2]",
        "  tags    string [None] sparse",
        "  clicks  int64 [None] ragged>",
    ]
    assert repr(data.batches(8, shuffle=True)).splitlines() == [
        "<exampled.Loader of batches of 8, shuffle=True, rank=0, world_size=1, epoch=0",
        "  point   float16 [8, 2]",
        "  tags    string [8, None] sparse",
        "  clicks  int64 [8, None] ragged>",
    ]


@pytest.mark.parametrize(
    ("record", "spec", "shape"),
    [
        (
            sequence_example(v=steps(ints(1))),
            {"sequence_features": {"v": exampled.FixedLenSequenceFeature([], "int64")}},
            "[None]",
        ),
        (
            ranking_list(example(v=ints(1))),
            {"example_features": {"v": exampled.FixedLenFeature([], "int64", 0)}, "list_size": 5},
            "[5]",
        ),
    ],
)
def test_sequences(tmp_path, record, spec, shape):
    (tmp_path / "a").write_bytes(tfrecord([record]))
    assert repr(exampled.open(tmp_path, spec)).endswith(f"\n  sequences[v]  int64 {shape}>")


def test_a_dataset_is_not_read_for_it(tmp_path):
    data = exampled.open(write_shards(tmp_path, 3), {"id": exampled.FixedLenFeature([], "int64")})
    (tmp_path / "train-00000-of-00001").write_bytes(b"")
    assert repr(data).endswith("id  int64 []>")
    assert repr(data.batches(2)).endswith("id  int64 [2]>")


def test_a_dataset_with_no_spec(tmp_path):
    (tmp_path / "a.tfrecord").write_bytes(tfrecord([b"\xff"]))
    assert repr(exampled.open(tmp_path)) == f"<exampled.Dataset of {tmp_path}/a.tfrecord>"


def test_any_batch_takes_a_few_printable_lines():
    batch = exampled.Batch({"\x1b[2J": "text", 7: None} | {f"k{i}": np.ones(1) for i in range(98)})
    lines = repr(batch).splitlines()
    assert lines[:3] == ["<exampled.Batch", r"  '\x1b[2J'  str", "  7          NoneType"]
    assert lines[20:] == ["  and 81 more>"]
