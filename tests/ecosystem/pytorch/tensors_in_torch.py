"""Checks `to` and `pin_memory`, where PyTorch is installed: `tensors_in_torch.py DAEMON_URL`."""

import sys
from unittest import mock

import ml_dtypes
import numpy as np

import exampled
from support.records import example, floats, ints, sequence_example, steps, strings

assert "torch" not in sys.modules
import torch  # noqa: E402

NUMBER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMBER_TYPES += ["bool", "float16", "float32", "float64"]
RECORDS = [
    example(id=ints(1), clicks=ints(1, 0, 1), tags=strings("a", "b"), name=strings("one")),
    example(id=ints(0), name=strings("two")),
]


def check_every_type_and_kind(parse):
    for dtype in NUMBER_TYPES:
        features = {
            "id": exampled.FixedLenFeature([], "int64", cast=dtype),
            "sparse": exampled.VarLenFeature("int64", key="clicks", cast=dtype),
            "ragged": exampled.RaggedFeature("int64", value_key="clicks", cast=dtype),
        }
        batch = parse(RECORDS, features).to("cpu")
        assert (type(batch), batch.batch_size, batch.skipped) == (exampled.Batch, 2, [])
        assert (batch["id"].dtype, batch["id"].tolist()) == (getattr(torch, dtype), [1, 0])
        for tensor in batch["sparse"], batch["ragged"]:
            dense = tensor.to_dense(1)
            assert (len(tensor), dense.dtype) == (2, batch["id"].dtype)
            assert dense.tolist() == [[1, 0, 1], [1, 1, 1]]
        batch["id"].zero_()
        lone = parse(RECORDS[0], features).to("cpu")["id"]
        assert (lone.shape, lone.dtype, lone.item()) == ((), getattr(torch, dtype), 1)


def check_members_and_strings():
    spec = {
        "context_features": {
            "name": exampled.FixedLenFeature([], "string"),
            "tags": exampled.RaggedFeature("string"),
        },
        "sequence_features": {"v": exampled.FixedLenSequenceFeature([], "float32")},
    }
    record = sequence_example({"name": strings("n"), "tags": strings("a")}, v=steps(floats(2)))
    given = exampled.parse([record, b"\xff"], spec, on_error="skip")
    batch = given.to(torch.device("cpu"))
    assert (batch["name"] is given["name"], batch.skipped) == (True, given.skipped)
    assert batch["tags"].to_dense().tolist() == batch["tags"].to_list() == [[b"a"]]
    assert batch["tags"].row_lengths().tolist() == [1]
    assert batch.lengths["v"].dtype == torch.int64
    assert batch.sequences["v"].data_ptr() == given.sequences["v"].ctypes.data
    assert isinstance(given.sequences["v"], np.ndarray)
    moved = batch.to("meta", non_blocking=True)
    assert (moved.sequences["v"].is_meta, moved["tags"].row_splits.is_meta) == (True, True)
    assert "sequences[v]  torch.float32 [1, 1] on meta" in repr(moved)


def check_rows():
    rows = exampled.RaggedTensor(np.arange(4), (np.array([0, 2, 3]), np.array([0, 1, 3, 4])))
    moved = rows.to("cpu")
    assert [row.to_list() for row in moved] == [moved[0].to_list(), moved[1].to_list()]
    assert moved.to_list() == rows.to_list()
    assert moved.to_dense(-1).tolist() == rows.to_dense(-1).tolist()


def check_arrays_that_a_map_may_add():
    numbers = np.arange(3.0)
    read_only = np.frombuffer(numbers.tobytes())
    arrays = {
        "reversed": numbers[::-1].copy()[::-1],
        "swapped": numbers.astype(">f8"),
        "unaligned": np.frombuffer(bytearray(b"\0" + numbers.tobytes()), offset=1),
        "field": np.array([(each, 0) for each in numbers], "c16,f8")["f0"],
        "read_only": read_only,
        "bfloat16": numbers.astype(ml_dtypes.bfloat16),
    }
    batch = exampled.Batch(arrays, nested={"a": [np.uint32(7), "text"]}).to("cpu")
    assert [batch[name].tolist() for name in arrays] == [[0, 1, 2]] * len(arrays)
    assert batch["bfloat16"].dtype == torch.bfloat16
    assert batch["unaligned"].data_ptr() % 8 == 0
    assert (batch["nested"]["a"][0].dtype, batch["nested"]["a"][1]) == (torch.uint32, "text")
    batch["read_only"].zero_()
    assert read_only.tolist() == [0, 1, 2]


def check_pinning():
    """With no GPU, mocks stand for one."""
    read_only = np.frombuffer(b"abc", np.uint8)
    batch = exampled.Batch(pixels=read_only)
    assert batch.pin_memory()["pixels"].tolist() == [97, 98, 99]
    with (
        mock.patch("torch.cuda.is_available", return_value=True),
        mock.patch("torch.Tensor.pin_memory", lambda tensor: ("pinned", tensor.data_ptr())),
    ):
        assert batch.pin_memory()["pixels"] == ("pinned", read_only.ctypes.data)  # One copy.


def check_that_map_has_the_callers_gpu():
    loader = exampled.open("config/demo.tfrecord").batches(3, threads=1, map=lambda *_: None)
    with (
        mock.patch("torch.cuda.is_initialized", return_value=True),
        mock.patch("torch.cuda.current_device", return_value=3),
        mock.patch("torch.cuda.set_device") as set_device,
    ):
        list(loader)
    set_device.assert_called_once_with(3)


with exampled.Client(sys.argv[1]) as client:
    check_every_type_and_kind(client.parse)
check_every_type_and_kind(exampled.parse)
check_members_and_strings()
check_rows()
check_arrays_that_a_map_may_add()
check_pinning()
check_that_map_has_the_callers_gpu()
