"""exampled.open, and records by index."""

import base64
import gzip
import pickle

import numpy as np
import pytest

import exampled
from support.conformance import GROUPS, load_cases
from support.daemon import Daemon
from support.datasets import SPEC, ids, numbered, spoil, write_shards
from support.messages import events
from support.records import example, ints, sequence_example, steps, strings
from support.rows import lengths_columns
from support.tensors import assert_free_to_write, exact, exact_batch
from support.tfrecord import tfrecord


@pytest.fixture
def files(tmp_path):
    return sorted(map(str, write_shards(tmp_path / "train", 4, 0, 6).iterdir()))


@pytest.fixture
def data(files):
    return exampled.open(files, SPEC)


def test_it_knows_its_records_files_and_spec(files):
    data = exampled.open(files)
    assert (len(data), data.files) == (10, files)
    assert data.spec == exampled.inspect(files)["spec"] == exampled.open(files, SPEC).spec


def test_folders_patterns_and_shards_are_taken_by_the_client_too(binary, files, tmp_path):
    with Daemon(binary) as daemon, exampled.Client(daemon.url) as client:
        for name in "train", "train/train-*", "train/train@3":
            assert exampled.open(tmp_path / name).files == files
            assert exampled.inspect(tmp_path / name)["records"] == 10
            assert client.inspect(tmp_path / name)["records"] == 10
            assert ids(client.read_tfrecords(tmp_path / name, SPEC)) == [*range(10)]
        with pytest.raises(FileNotFoundError, match="test-"):
            client.inspect(tmp_path / "test-*")
        (tmp_path / files[1]).unlink()
        for read in exampled.open, exampled.inspect, client.inspect:
            with pytest.warns(exampled.DataWarning, match="train-00001-of-00003"):
                read(tmp_path / "train/*")


@pytest.mark.parametrize("index", [5, -5, np.int32(5), np.array(5)])
def test_one_record(data, index):
    assert type(data[index]) is dict
    assert exact(data[index]) == exact({"id": np.array(5), "name": b"record 5"})
    assert data.raw(index) == numbered(5)


@pytest.mark.parametrize(
    "index",
    [
        [5, 3, 5, -1],
        (1, 2),
        [],
        range(3),
        np.array([9, 0], np.uint8),
        np.arange(10)[::-3],
        slice(2, 7),
        slice(None, None, -4),
        slice(20, 30),
    ],
    ids=repr,
)
def test_several_records(data, index):
    expected = np.arange(10)[index if isinstance(index, slice) else list(index)].tolist()
    batch = data[index]
    assert batch.records.tolist() == expected
    assert exact_batch(batch) == exact_batch(exampled.parse(map(numbered, expected), SPEC))
    assert_free_to_write(batch)


@pytest.mark.parametrize("index", [10, -11, 2**70, [0, 10], [-11], [2**70], np.uint64([2**63])])
def test_beyond_the_end(data, index):
    with pytest.raises(IndexError, match="dataset of 10"):
        data[index]


@pytest.mark.parametrize("index", ["id", 1.0, [1.5], [[1]], [True] * 10, None])
def test_what_is_no_index(data, index):
    with pytest.raises(TypeError):
        data[index]


def without_batch_dimension(tensor):
    if isinstance(tensor, exampled.SparseTensor):
        return exampled.SparseTensor(tensor.indices[:, 1:], tensor.values, tensor.dense_shape[1:])
    return tensor.values if isinstance(tensor, exampled.RaggedTensor) else tensor[0, ...]


def is_padded_to_one(record, spec):
    """A batch gives an empty ranking list one place, which a lone record does not."""
    if "example_features" not in spec or spec.get("list_size"):
        return False
    probe = {"example_features": {"none": exampled.FixedLenFeature([], "int64", 0)}}
    return exampled.parse([record], probe).lengths["none"][0] == 0


@pytest.mark.parametrize("group", GROUPS)
def test_a_record_is_a_batch_of_one_without_that_dimension(tmp_path, group):
    for number, case in enumerate(load_cases(group)):
        spec, given = case["request"]["spec"], case["request"]["serialized"]
        if "error" in case["expect"] or "may_refuse" in case or isinstance(given, str):
            continue
        records = [*map(base64.b64decode, given)]
        (path := tmp_path / str(number)).write_bytes(tfrecord(records))
        data = exampled.open(path, spec)
        rows = data.__getitems__(range(len(records)))
        for index, (record, row) in enumerate(zip(records, rows, strict=True)):
            batch = exampled.parse([record], spec)
            if is_padded_to_one(record, spec):
                continue
            lists = {
                f"sequence.{name}" if name in batch else name: tensor
                for name, tensor in batch.sequences.items()
            }
            expected = {name: without_batch_dimension(t) for name, t in (batch | lists).items()}
            for name in lengths_columns(spec):
                expected[f"{name}.lengths"] = batch.lengths[name][0, ...]
            for column, name in zip(lists, batch.sequences, strict=True):
                if spec.get("list_size") and name in batch.lengths:
                    expected.setdefault(f"{column}.lengths", batch.lengths[name][0, ...])
            assert exact(data[index])[0] == exact(expected)[0], case["id"]
            assert [*data[index]][: len(batch)] == [*batch], case["id"]
            for name, value in row.items():
                if isinstance(value, list):
                    assert value == expected[name].tolist(), case["id"]
                else:
                    assert exact(value) == exact(expected[name]), case["id"]
            assert_free_to_write(row)


def test_the_arrays_of_a_long_record_outlive_the_dataset_and_do_not_overlap(tmp_path):
    tokens = [*range(5000)]
    (tmp_path / "a").write_bytes(
        tfrecord([example(tokens=ints(*tokens), sparse=ints(*tokens))] * 2)
    )
    spec = {
        "sparse": exampled.VarLenFeature("int64"),
        "ragged": exampled.RaggedFeature("int64", value_key="tokens"),
        "again": exampled.RaggedFeature("int64", value_key="tokens"),
    }
    data = exampled.open(tmp_path / "a", spec)
    rows = [data[0], data[1]]
    del data
    for row in rows:
        assert row["sparse"].values.tolist() == row["ragged"].tolist() == tokens
        assert row["again"].tolist() == row["sparse"].indices[:, 0].tolist() == tokens
        assert_free_to_write(row)


def test_feature_lists_are_among_a_records_keys(tmp_path):
    record = sequence_example({"user": ints(7)}, clicks=steps(ints(1), ints(2)))
    (tmp_path / "a").write_bytes(tfrecord([record]))
    row = exampled.open(tmp_path / "a")[0]
    assert (row["user"], row["clicks"].tolist()) == (7, [1, 2])


def test_a_bad_record_raises_alone_and_is_skipped_among_others(files, tmp_path):
    offset = spoil(tmp_path / files[0], 2)
    data = exampled.open(files, SPEC, on_error="skip")
    strict = exampled.open(files, SPEC)
    for read in lambda: data[2], lambda: data.raw(2), lambda: strict[:]:
        with pytest.raises(exampled.DataError) as caught:
            read()
        error = caught.value
        assert (error.code, error.path, error.record, error.offset) == (
            "corrupt_file",
            files[0],
            2,
            offset,
        )
    assert data[1:4].records.tolist() == [1, 3]
    assert [vars(skipped) for skipped in data[1:4].skipped] == [vars(error)]
    with pytest.warns(exampled.DataWarning, match="record 2") as warned:
        assert [row["id"] for row in data.__getitems__([3, 2, 1])] == [3, 1]
    assert warned[0].filename == __file__


def test_records_of_another_message_can_be_read_raw(tmp_path):
    (tmp_path / "a").write_bytes(tfrecord(events(3)))
    data = pickle.loads(pickle.dumps(exampled.open(tmp_path / "a")))
    assert [data.raw(index) for index in range(len(data))] == events(3)
    with pytest.raises(exampled.DataError, match="not Examples"):
        data[0]


def test_what_inference_leaves_out_is_a_warning(tmp_path):
    records = [example(id=ints(1), x=ints()), example(id=ints(2), x=strings())]
    (tmp_path / "a").write_bytes(tfrecord(records))
    with pytest.warns(exampled.DataWarning, match='"x"'):
        assert list(exampled.open(tmp_path / "a")[0]) == ["id"]


def test_a_compressed_file_is_not_read_at_random(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(tfrecord(map(numbered, range(5)))))
    data = exampled.open(tmp_path / "a")
    with pytest.raises(exampled.Error, match="exampled copy"):
        data[0]
    assert ids(data.batches(2)) == [*range(len(data))] == [0, 1, 2, 3, 4]


def test_a_pickle_names_the_same_files_from_anywhere(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "train")
    pickled = pickle.dumps(exampled.open([file.rpartition("/")[2] for file in files]))
    assert ids([pickle.loads(pickled)[:]]) == [*range(10)]
    monkeypatch.chdir(tmp_path)
    assert pickle.loads(pickled).files == files


@pytest.mark.parametrize(
    ("options", "words"),
    [({"on_error": "ignore"}, "fail or skip"), ({"signature": "a"}, "SavedModel")],
)
def test_wrong_options_are_told_at_once(files, options, words):
    with pytest.raises(exampled.Error, match=words):
        exampled.open(files, **options)


def test_an_empty_list_of_files_is_a_mistake():
    with pytest.raises(exampled.Error, match="no files"):
        exampled.open([], SPEC)


def test_outputs_chooses_among_those_of_the_spec(tmp_path):
    path = tmp_path / "odd.tfrecord"
    path.write_bytes(tfrecord([example(**{"a": ints(1), "a,b\\": ints(2), "c": ints(3)})]))
    for spec in (None, exampled.open(path).spec):
        data = exampled.open(path, spec, outputs=["c", "a,b\\"])
        assert list(data.spec["features"]) == ["a,b\\", "c"]
        assert data[0] == pickle.loads(pickle.dumps(data))[0] == {"a,b\\": 2, "c": 3}
        assert [list(batch) for batch in data.batches(1)] == [["a,b\\", "c"]]
    for outputs in (["a", "zebra"], []):
        with pytest.raises(exampled.Error, match="output") as raised:
            exampled.open(path, outputs=outputs)
        assert raised.value.code == "invalid_request"
    with pytest.raises(TypeError, match="list of names"):
        exampled.open(path, outputs="ac")
