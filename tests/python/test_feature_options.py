"""key, decode, cast, pad_to, truncate and lengths, in process and through the daemon."""

import json
import zlib

import numpy as np
import pytest

import exampled
from exampled import FixedLenFeature, FixedLenSequenceFeature, RaggedFeature, VarLenFeature
from support.arrays import DATA_TYPES, tensor, tensor_head
from support.command import run_command
from support.daemon import Daemon
from support.records import example, floats, ints, sequence_example, steps, strings
from support.tensors import assert_free_to_write, exact, exact_batch
from support.tfrecord import tfrecord
from support.wire import delimited

PACKERS = {
    "raw": lambda array: array.tobytes(),
    "zlib": lambda array: zlib.compress(array.tobytes()),
    "tensor": tensor,
}


@pytest.fixture(scope="module")
def parse(binary):
    """Parses both ways, which must agree."""
    with Daemon(binary) as daemon, exampled.Client(daemon.url) as client:

        def both(records, spec, **options):
            batch = exampled.parse(records, spec, **options)
            assert exact_batch(client.parse(records, spec, **options)) == exact_batch(batch)
            assert_free_to_write(exampled.parse(records, spec, **options))
            return batch

        yield both


def arrays(source, dtype, shape, own_shape=(), **members):
    decode = {"from": source, "dtype": dtype, "shape": shape}
    return {"x": FixedLenFeature(own_shape, bytes, decode=decode, **members)}


def random_array(dtype, shape, seed=0):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    data = np.random.default_rng(seed).integers(0, 2 if dtype == "bool" else 256, size, np.uint8)
    return data.view(dtype).reshape(shape)


@pytest.mark.parametrize("source", PACKERS)
@pytest.mark.parametrize("dtype", DATA_TYPES)
def test_arrays_follow_the_features_dimensions(parse, source, dtype):
    whole = random_array(dtype, (70, 2, 3, 5))
    records = [example(x=strings(*map(PACKERS[source], pair))) for pair in whole]
    found = parse(records, arrays(source, np.dtype(dtype), [3, 5], [2]))["x"]
    assert (found.dtype, found.shape, found.tobytes()) == (dtype, whole.shape, whole.tobytes())


@pytest.mark.parametrize("source", PACKERS)
@pytest.mark.parametrize("cast", [None, "float64"])
def test_a_first_dimension_that_varies_is_ragged(parse, source, cast):
    rows = [np.full((count, 2), count % 7, np.int16) for count in (3, 0, 50000, 1)]
    records = [example(x=strings(PACKERS[source](row))) for row in rows]
    spec = arrays(source, "int16", [-1, 2], cast=cast)
    found = parse(records, spec)["x"]
    assert exact(found.flat_values) == exact(np.concatenate(rows).astype(cast or np.int16))
    assert exact(found.row_splits) == exact(np.array([0, 3, 3, 50003, 50004]))
    assert exact(parse(records[0], spec)["x"]) == exact(rows[0].astype(cast or np.int16))


@pytest.mark.parametrize("source", ["raw", "zlib"])
@pytest.mark.parametrize("dtype", ["int16", "float32", "int64"])
@pytest.mark.parametrize("cast", [None, "float64"])
def test_big_endian(parse, source, dtype, cast):
    array = np.arange(-4, 5).astype(dtype)
    record = example(x=strings(PACKERS[source](array.byteswap())))
    decode = {"from": source, "dtype": dtype, "shape": [9], "byte_order": "big"}
    found = parse(record, {"x": FixedLenFeature([], bytes, decode=decode, cast=cast)})["x"]
    assert exact(found) == exact(array.astype(cast or dtype))


GOOD = np.array([1, 2], np.int16)
DEFLATED = zlib.compress(GOOD.tobytes())


@pytest.mark.parametrize(
    ("source", "bad", "code", "words"),
    [
        ("raw", b"abc", "shape_mismatch", "has 3 bytes, but int16 of shape [2] needs 4"),
        ("raw", b"\1\0\0\1", "type_mismatch", "has 256 at position 1, which does not fit uint8"),
        ("zlib", zlib.compress(b"ab"), "shape_mismatch", "inflates to 2 bytes, but"),
        ("zlib", zlib.compress(bytes(1 << 20)), "shape_mismatch", "inflates to more than 4 bytes"),
        ("zlib", b"abcd", "malformed_record", "no zlib header"),
        ("zlib", DEFLATED[:-1], "malformed_record", "is cut short"),
        ("zlib", DEFLATED[:-1] + b"\xff", "malformed_record", "fails its checksum"),
        ("zlib", DEFLATED + b"\0", "malformed_record", "is followed by bytes"),
        (
            "tensor",
            tensor(GOOD.astype("i4")),
            "type_mismatch",
            "of int32, but the spec decodes int16",
        ),
        ("tensor", tensor_head(8, [2]), "type_mismatch", "of DataType 8"),
        ("tensor", tensor(GOOD[None]), "shape_mismatch", "[1, 2], but the spec decodes shape [2]"),
        ("tensor", tensor_head("int16", [1] * 30), "shape_mismatch", "of 30 dimensions"),
        ("tensor", tensor(GOOD)[:-1], "malformed_record", "is not a serialized tensor"),
        ("tensor", b"", "malformed_record", "it has no dtype"),
    ],
)
def test_a_bad_array_is_explained_and_leaves_no_trace(parse, source, bad, code, words):
    good = PACKERS[source](GOOD)
    decode = {"from": source, "dtype": "int16", "shape": [2]}
    spec = {"x": FixedLenSequenceFeature([], bytes, True, decode=decode, cast="uint8")}
    records = [example(x=strings(*row)) for row in ([good], [good, good, bad], [good])]
    batch = parse(records, spec, on_error="skip")
    assert batch["x"].tolist() == [[[1, 2]], [[1, 2]]]
    (error,) = batch.skipped
    assert (error.code, error.record, error.key) == (code, 1, "x")
    assert 'string 2 of feature "x" ' in error.message
    assert words in error.message


@pytest.mark.parametrize("source", ["zlib", "tensor"])
def test_a_short_string_cannot_pass_max_output_bytes(binary, source):
    def record(count):
        packed = zlib.compress(bytes(count)) if source == "zlib" else tensor_head("uint8", [count])
        return example(x=strings(packed))

    spec = arrays(source, "uint8", [-1])
    limited = Daemon(binary, "--max-output-bytes", "1000000")
    with limited as daemon, exampled.Client(daemon.url) as client:
        batch = client.parse(
            [record(2), record(20_000_000), record(900_000)], spec, on_error="skip"
        )
        assert batch["x"].row_splits.tolist() == [0, 2, 900_002]
        assert [(error.code, error.record) for error in batch.skipped] == [("limit_exceeded", 1)]
        with pytest.raises(exampled.Error, match="decode fewer records"):
            client.parse([record(200_000)] * 60, spec, on_error="skip")


def test_defaults_and_padding_are_converted_too(parse):
    decode = {"from": "raw", "dtype": "uint8", "shape": [2]}
    spec = {
        "a": FixedLenFeature([], bytes, b"\1\2", decode=decode, cast=np.float16),
        "b": FixedLenFeature([], bytes, b"\1\2\3\4", decode=decode | {"shape": [-1, 2]}),
        "c": FixedLenSequenceFeature([], bytes, True, b"\7\x08", decode=decode),
        "d": FixedLenSequenceFeature([], int, True, -1, cast="int8", pad_to=2),
        "e": FixedLenFeature([], int, 1, cast=bool),
    }
    batch = parse([example(), example(c=strings(b"ab"), d=ints(5), e=ints(0))], spec)
    assert exact(batch["a"]) == exact(np.array([[1, 2]] * 2, np.float16))
    assert batch["b"].to_list() == [[[1, 2], [3, 4]]] * 2
    assert batch["c"].tolist() == [[[7, 8]], [[97, 98]]]
    assert exact(batch["d"]) == exact(np.array([[-1, -1], [5, -1]], np.int8))
    assert exact(batch["e"]) == exact(np.array([True, False]))


@pytest.mark.parametrize("cast", [None, "int32"])
def test_pad_to_truncate_and_lengths(parse, cast):
    records = [example(v=ints(*range(count))) for count in (2, 0, 8, 4)]
    members = {"key": "v", "cast": cast, "pad_to": 2, "lengths": True}
    batch = parse(records, {"x": FixedLenSequenceFeature([2], int, True, **members, truncate=True)})
    assert batch["x"].reshape(4, 4).tolist() == [[0, 1, 0, 0], [0] * 4, *[[0, 1, 2, 3]] * 2]
    assert exact(batch.lengths["x"]) == exact(np.array([1, 0, 2, 2]))

    spec = {"x": FixedLenSequenceFeature([2], int, True, **members)}
    (error,) = parse(records, spec, on_error="skip").skipped
    assert error.code == "shape_mismatch"
    assert 'record 2: feature "v" has 4 steps, but pad_to is 2' in error.message
    assert parse([], spec)["x"].shape == (0, 2, 2)
    assert exact(parse(records[0], spec).lengths["x"]) == exact(np.array(1))


def test_what_is_cut_off_is_not_converted(parse):
    padded = FixedLenSequenceFeature([], int, True, cast="int8", pad_to=1, truncate=True)
    assert parse([example(x=ints(1, 999))], {"x": padded})["x"].tolist() == [[1]]
    record = sequence_example(x=steps(ints(1), ints(999)))
    batch = parse([record], {"sequence_features": {"x": padded}})
    assert (batch.sequences["x"].tolist(), batch.lengths["x"].tolist()) == ([[1]], [1])


def test_one_key_is_read_in_several_ways(parse):
    spec = {
        "small": RaggedFeature(int, "v", [RaggedFeature.RowLengths("v")], cast="uint8"),
        "v": VarLenFeature(int),
        "pair": FixedLenFeature([2], int, key="v", cast=float),
        "padded": FixedLenSequenceFeature([], int, True, key="v", pad_to=3),
    }
    batch = parse([example(v=ints(1, 1)), example(v=ints(0, 2))] * 40, spec)
    assert batch["small"].to_list() == [[[1], [1]], [[], [0, 2]]] * 40
    assert batch["v"].values.tolist() == [1, 1, 0, 2] * 40
    assert exact(batch["pair"]) == exact(np.array([[1, 1], [0, 2]] * 40, np.float32))
    assert batch["padded"].tolist() == [[1, 1, 0], [0, 2, 0]] * 40


def test_rows_are_padded_and_have_their_lengths(binary, tmp_path):
    feature = {"kind": "FixedLenSequenceFeature", "dtype": "float", "allow_missing": True}
    spec = {"features": {"x": feature | {"cast": "float64", "pad_to": 2, "lengths": True}}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    path = tmp_path / "data.tfrecord"
    path.write_bytes(tfrecord([example(x=floats(0.1)), example()]))
    printed = run_command(binary, "parse", "--spec", tmp_path / "spec.json", path).stdout
    assert [*map(json.loads, printed.splitlines())] == [
        {"x": [float(np.float32(0.1)), 0], "x.lengths": 1},
        {"x": [0, 0], "x.lengths": 0},
    ]
    row = exampled.open(path, spec)[1]
    assert {name: value.tolist() for name, value in row.items()} == {"x": [0, 0], "x.lengths": 0}


RAW = {"from": "raw", "dtype": "uint8"}


@pytest.mark.parametrize(
    ("feature", "words"),
    [
        (FixedLenFeature([], float, cast="int32"), "cast: float does not become int32"),
        (FixedLenFeature([], int, cast="i8"), 'cast: found the string "i8"'),
        (FixedLenFeature([], int, cast="bfloat16"), "is not a result type"),
        (FixedLenFeature([], bytes, cast="uint8"), "cast: it takes numbers"),
        (FixedLenFeature([], "int32"), '"cast" or "decode" gives the others'),
        (FixedLenFeature([], int, -1, cast="uint8"), "the default has -1 at position 0"),
        (FixedLenFeature([], bytes, b"", decode=RAW), "the default has 0 bytes"),
        (FixedLenFeature([], int, decode=RAW), "decode: it reads strings"),
        (FixedLenFeature([0], bytes, decode=RAW), "and so no strings"),
        (FixedLenFeature([], bytes, decode=RAW | {"shape": [2, -1]}), "-1 for the first alone"),
        (FixedLenFeature([], bytes, decode=RAW | {"shape": [2**62, 4]}), "overflows"),
        (FixedLenFeature([], bytes, decode=RAW | {"from": "gzip"}), "raw, zlib, tensor or image"),
        (FixedLenFeature([], bytes, decode=RAW | {"shap": []}), 'did you mean "shape"'),
        (VarLenFeature(bytes, decode=RAW | {"shape": [2]}), "use RaggedFeature"),
        (FixedLenSequenceFeature([], int, True, pad_to=0), "1 or more"),
        (FixedLenSequenceFeature([], int, True, truncate=True), "truncate needs pad_to"),
        (
            FixedLenSequenceFeature([], bytes, True, decode=RAW | {"shape": [-1]}, pad_to=2),
            "is not padded",
        ),
    ],
)
def test_a_member_that_cannot_apply_is_refused(feature, words):
    with pytest.raises(exampled.Error) as caught:
        exampled.parse([], {"x": feature})
    assert caught.value.code == "invalid_spec"
    assert words in caught.value.message


def test_tensors_of_one_size_may_be_laid_out_differently(parse):
    head, content = tensor_head("uint8", [2]), delimited(4, b"ab")
    layouts = [
        head + content + delimited(20, b"xx"),
        head + content + delimited(20, b"yy"),
        head + delimited(20, b"zz") + content,
        head + delimited(20, b"zz") + delimited(4, b"cd"),
        tensor_head("int8", [2]) + delimited(20, b"zz") + content,
    ]
    records, spec = [example(x=strings(s)) for s in layouts], arrays("tensor", "uint8", [2])
    assert parse(records[:4], spec)["x"].tobytes() == b"abababcd"
    assert [error.record for error in parse(records, spec, on_error="skip").skipped] == [4]


def test_arrays_that_are_made_and_then_dropped_count_as_work():
    spec = {"v": VarLenFeature(int)} | arrays("tensor", "uint8", [-1])
    good = example(x=strings(tensor_head("uint8", [0])))
    bad = example(v=floats(1), x=strings(tensor_head("uint8", [1_900_000])))
    options = {"on_error": "skip", "max_output_bytes": 8_000_000, "max_errors": 20_000}
    assert len(exampled.parse([bad, good] * 100, spec, **options).skipped) == 100
    with pytest.raises(exampled.Error, match="takes more work"):
        exampled.parse([bad, good] * 20_000, spec, **options)
