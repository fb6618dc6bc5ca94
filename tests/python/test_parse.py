"""parse, load_spec and inspect, in process."""

import base64
import collections
import gc
import json
import pickle
import shutil
import sys
import threading

import numpy as np
import pytest

import exampled
from exampled import FixedLenFeature, RaggedFeature, SparseFeature, VarLenFeature
from support import ROOT
from support.conformance import GROUPS, load_cases
from support.daemon import Daemon
from support.datasets import SPEC, numbered, run_python, write_shards
from support.process import run
from support.records import example, floats, ints, strings
from support.tensors import assert_free_to_write, exact, exact_batch

RECORDS = [numbered(number) for number in range(3)]


@pytest.fixture(scope="module")
def client(binary):
    with Daemon(binary) as daemon, exampled.Client(daemon.url) as client:
        yield client


def outcome(parse, *arguments, **options):
    try:
        return exact_batch(parse(*arguments, **options))
    except exampled.Error as error:
        return type(error), vars(error)


@pytest.mark.parametrize("group", GROUPS)
def test_conformance_cases_give_what_the_client_gives(client, group):
    for case in load_cases(group):
        spec, given = case["request"]["spec"], case["request"]["serialized"]
        is_lone = isinstance(given, str)
        records = base64.b64decode(given) if is_lone else [*map(base64.b64decode, given)]
        for on_error in "fail", "skip":
            options = {"names": case["request"].get("names", ()), "on_error": on_error}
            found = outcome(exampled.parse, records, spec, **options)
            assert found == outcome(client.parse, records, spec, **options), case["id"]
        if "error" not in case["expect"] and "may_refuse" not in case:
            assert_free_to_write(exampled.parse(records, spec))


@pytest.mark.parametrize(
    "records",
    [
        tuple(RECORDS),
        np.array(RECORDS, object),
        np.array(RECORDS),
        [bytearray(RECORDS[0]), memoryview(RECORDS[1]), np.frombuffer(RECORDS[2], np.uint8)],
        [RECORDS[0], None, b"", None],
        bytearray(RECORDS[1]),
        None,
        [],
    ],
    ids=lambda records: type(records).__name__,
)
@pytest.mark.parametrize("on_error", ["fail", "skip"])
def test_it_takes_the_records_that_the_client_takes(client, records, on_error):
    found = outcome(exampled.parse, records, SPEC, on_error=on_error)
    assert found == outcome(client.parse, records, SPEC, on_error=on_error)


@pytest.mark.parametrize(
    "options",
    [
        {"names": ["a", b"b"]},
        {"names": ["a"]},
        {"on_error": "ignore"},
        {"on_error": "skip", "names": ["a", "b"]},
    ],
)
def test_options_mean_what_they_do_to_the_client(client, options):
    records = [RECORDS[0], None]
    assert outcome(exampled.parse, records, SPEC, **options) == outcome(
        client.parse, records, SPEC, **options
    )


def test_limits():
    with pytest.raises(exampled.DataError, match="max_errors"):
        exampled.parse([b"\xff"] * 2, SPEC, on_error="skip", max_errors=1)
    with pytest.raises(exampled.Error, match="max_output_bytes"):
        exampled.parse(RECORDS, SPEC, max_output_bytes=8)


def test_arguments_of_the_wrong_kind_are_explained():
    with pytest.raises(TypeError, match=r"open\(\) reads files"):
        exampled.parse("train.tfrecord", SPEC)
    for wrong in "text", 7, np.int64(7):
        with pytest.raises(TypeError, match=f"record 1 must be bytes, not {type(wrong).__name__}"):
            exampled.parse([RECORDS[0], wrong], SPEC)
    with pytest.raises(TypeError, match="a spec is"):
        exampled.parse(RECORDS, 7)


@pytest.mark.parametrize("count", [1, 7, 5000])
def test_arrays_are_their_holders_own(count):
    spec = {
        "absent": FixedLenFeature([2], "float32", [1.0, 2.0]),
        "v": VarLenFeature("int64"),
        "sparse": SparseFeature("v", "v", "int64", 9, already_sorted=True),
        "one": RaggedFeature("float32", "f", row_splits_dtype="int64"),
        "two": RaggedFeature("float32", "f", row_splits_dtype="int64"),
    }
    records = [example(v=ints(1, 2, 3), f=floats(0.5))] * count
    kept = exampled.parse(records, spec)["one"].flat_values
    assert not kept.flags.owndata
    expected = exact(exampled.parse(records, spec))
    gc.collect()
    for _ in range(3):
        assert_free_to_write(exampled.parse(records, spec))
    assert exact(exampled.parse(records, spec)) == expected
    assert kept.tolist() == [0.5] * count


def test_a_batch_survives_pickling():
    batch = exampled.parse([*RECORDS, None], SPEC, on_error="skip")
    assert exact_batch(pickle.loads(pickle.dumps(batch))) == exact_batch(batch)


def test_a_spec_that_has_changed_is_compiled_again(tmp_path):
    default, path = [0.0], tmp_path / "spec.json"
    spec = {"x": FixedLenFeature([1], "float32", default)}
    for default[0] in 0.0, -0.0, 1.0:
        path.write_text(exampled._spec.to_json(spec))
        for given in spec, path, str(path):
            assert exampled.parse(b"", given)["x"].tobytes() == np.float32(default).tobytes()


def assert_is_read_afresh(spec):
    """Compares the spec that calls remember with the one that a first call would make."""
    for _ in range(2):
        assert exampled._decoder.json_of(spec).decode() == exampled._spec.to_json(spec)


def test_a_change_at_any_depth_of_a_spec_is_seen():
    feature = {"kind": "FixedLenFeature", "dtype": "float", "shape": [1], "default_value": [1]}
    features = {"x": feature, "y": {"kind": "VarLenFeature", "dtype": "int64"}}
    spec = {"features": features}
    assert exampled.parse(b"", spec)["x"].tolist() == [1]
    feature["default_value"][0] = 2
    assert exampled.parse(b"", spec)["x"].tolist() == [2]
    feature["default_value"].append(3)
    feature["shape"][0] = 2
    assert exampled.parse(b"", spec)["x"].tolist() == [2, 3]
    features["z"] = features.pop("y")
    assert list(exampled.parse(b"", spec)) == ["x", "z"]
    del feature["default_value"]
    for _ in range(2):
        with pytest.raises(exampled.DataError):
            exampled.parse(b"", spec)


def test_values_that_python_takes_as_equal_are_different_specs():
    numbers = [1, 1.0, True, 0, 0.0, -0.0, False, float("nan"), 2**70, 2.0**70]
    arrays = [np.int32(0), np.float32(0), np.zeros(2), np.zeros((1, 2)), np.zeros(2, np.int64)]
    nestings = [[[1], 2], [[1, 2]], [1, [2]], {"a": 1, "b": 2}, {"b": 2, "a": 1}, ["a", 1, "b", 2]]
    for value in 2 * [*numbers, *arrays, *nestings, {1: 1}, {True: 1}, "a", b"a", None]:
        assert_is_read_afresh({"features": {"x": {"default_value": value}}})
        assert_is_read_afresh({"x": FixedLenFeature([], "float32", value)})
    for dtype in 2 * [float, int, np.float32, np.dtype("f4"), np.dtype("i4"), np.dtype("S3")]:
        assert_is_read_afresh({"x": VarLenFeature(dtype)})
    exampled.parse(RECORDS, SPEC, max_errors=1)
    with pytest.raises(exampled.Error, match="max_errors"):
        exampled.parse(RECORDS, SPEC, max_errors=True)


def test_a_change_inside_a_rarer_container_is_seen():
    class Shape(collections.UserList):  # Pickle cannot name a local class.
        pass

    like_tensorflows = type("VarLenFeature", (collections.namedtuple("Fields", "dtype"),), {})
    numbers, objects, queue = np.zeros(1), np.array([b"a"], object), collections.deque([1])
    shape, named = Shape([1]), like_tensorflows("int64")
    features = collections.OrderedDict(a=VarLenFeature("int64"), b=VarLenFeature("int64"))
    for spec, change in [
        ({"x": FixedLenFeature([1], "float32", numbers)}, lambda: numbers.fill(-0.0)),
        ({"x": FixedLenFeature([1], "string", objects)}, lambda: objects.fill(b"b")),
        ({"x": FixedLenFeature(queue, "int64")}, lambda: queue.append(2)),
        ({"x": FixedLenFeature(shape, "int64")}, lambda: shape.append(2)),
        ({"x": named}, lambda: setattr(named, "cast", "int32")),
        (features, lambda: features.move_to_end("a")),
    ]:
        assert_is_read_afresh(spec)
        change()
        assert_is_read_afresh(spec)


def test_more_specs_than_are_remembered_and_one_that_holds_itself():
    for number in [*range(200), *range(200, 0, -7)]:
        assert exampled.parse(b"", {"x": FixedLenFeature([], "int64", number)})["x"] == number
    spec = {}
    spec["features"] = spec["again"] = spec
    with pytest.raises(RecursionError):
        exampled.parse(b"", spec)


def test_an_array_may_be_locked_and_unlocked_and_strings_replaced():
    spec = {"s": FixedLenFeature([], "string"), "v": FixedLenFeature([], "int64")}
    batch, other = exampled.parse([example(s=strings(b"ab"), v=ints(1))], spec), bytes(99)
    for array in batch.values():
        array.flags.writeable = False
        array.flags.writeable = True
    references, view = sys.getrefcount(other), batch.pop("s")[:]
    view[0] = other
    assert sys.getrefcount(other) == references + 1
    del view
    assert sys.getrefcount(other) == references


def test_another_thread_may_change_the_list():
    def fresh():
        return [example(s=strings(b"x" * 600)) for _ in range(200)]

    def churn():
        while not done.is_set():
            records[:] = fresh()

    records, done = fresh(), threading.Event()
    thread = threading.Thread(target=churn)
    thread.start()
    try:
        for _ in range(50):
            batch = exampled.parse(records, {"s": FixedLenFeature([], "string")})
            assert batch["s"].tolist() == [b"x" * 600] * 200
    finally:
        done.set()
        thread.join()


def test_nothing_is_kept_of_a_call():
    def call():
        exampled.parse([*RECORDS, None], SPEC, names=[*"abcd"], on_error="skip")
        outcome(exampled.parse, [bytearray(b"\xff")], SPEC)

    def objects_after(calls):
        for _ in range(calls):
            call()
        gc.collect()
        return sys.getallocatedblocks()

    references, before = [*map(sys.getrefcount, RECORDS)], objects_after(500)
    assert objects_after(1000) - before < 200
    assert [*map(sys.getrefcount, RECORDS)] == references


@pytest.mark.parametrize("dtype", ["int64", "float32"])
@pytest.mark.parametrize("default", [np.arange(2.0), [False, True], np.array([False, True])])
def test_a_default_is_converted_as_tensorflow_converts_it(dtype, default):
    assert exampled.parse(b"", {"x": FixedLenFeature([2], dtype, default)})["x"].tolist() == [0, 1]


@pytest.mark.parametrize("number", [0.5, 2.0**63, float("nan")])
def test_a_default_is_never_rounded_to_an_integer(number):
    with pytest.raises(exampled.Error, match="expected an integer"):
        exampled.parse(b"", {"x": FixedLenFeature([1], "int64", np.array([number]))})


@pytest.mark.parametrize("size", [3, 70_000, 2**63 - 1])
def test_a_sparse_feature_is_sorted_by_record_and_index_and_keeps_the_order_of_ties(size):
    rng = np.random.default_rng(1)
    rows = np.sort(rng.integers(300, size=2000))
    first, second = rng.integers(3, size=2000), rng.integers(size, size=2000)
    columns = {"i": first, "j": second, "v": np.arange(2000)}
    records = [
        example(**{key: ints(*column[rows == row].tolist()) for key, column in columns.items()})
        for row in range(300)
    ]
    found = exampled.parse(records, {"x": SparseFeature(["i", "j"], "v", "int64", [3, size])})["x"]
    order = np.lexsort([second, first, rows])
    assert found.values.tolist() == order.tolist()
    assert found.indices.tolist() == np.stack([rows, first, second], 1)[order].tolist()


@pytest.mark.parametrize(("last_id", "counts"), [(1, []), (50_000_000, []), (-1, [1])])
def test_inspect_finds_a_bad_partition_and_lets_a_large_one_pass(last_id, counts):
    spec = {"x": RaggedFeature("int64", "v", [RaggedFeature.ValueRowIds("ids")])}
    records = [example(v=ints(1, 2), ids=ints(0, last)) for last in [0] * 300 + [last_id]]
    assert [found["count"] for found in exampled.inspect(records, spec)["violations"]] == counts


def test_a_dense_shape_that_is_unknown_is_explained():
    batch = exampled.parse([example(v=ints(1))], {"x": SparseFeature("v", "v", "int64", -1)})
    with pytest.raises(ValueError, match=r"\[1, -1\], where -1 is"):
        batch["x"].to_dense()


def test_load_spec_and_inspect_give_what_the_commands_print(binary, tmp_path):
    path = write_shards(tmp_path, 3) / "train-00000-of-00001"
    assert exampled.load_spec(path) == json.loads(run(binary, "spec", path))
    assert exampled.inspect(path) == json.loads(run(binary, "inspect", "--json", path))
    assert exampled.inspect([path, str(path)])["records"] == 6
    assert exampled.inspect(RECORDS)["spec"] == exampled.load_spec(path)
    report = exampled.inspect(path, {"absent": FixedLenFeature([], "int64")})
    assert [found["count"] for found in report["violations"]] == [3]
    with pytest.raises(exampled.Error, match="nowhere"):
        exampled.load_spec(tmp_path / "nowhere")


def test_importing_loads_none_of_the_clients_libraries(binary):
    program = """
        print(exampled.__version__, {"google.protobuf", "http.client", "fsspec"} & set(sys.modules))
        assert {"open", "inspect"}.isdisjoint(exampled.__all__) and "Client" in dir(exampled)
        from exampled import *
        Client
    """
    assert f"exampled {run_python(program)}" == f"{run(binary, '--version').strip()} set()"


def test_the_pure_package_says_what_to_install(tmp_path):
    shutil.copytree(ROOT / "python/src/exampled", tmp_path / "exampled")
    program = """if True:
        import exampled
        from exampled import inspect, load_spec, open, parse
        for call in open, inspect, load_spec, lambda _: parse([], {}):
            try:
                call("x")
            except exampled.Error as error:
                print(error)
    """
    assert run(sys.executable, "-c", program, cwd=tmp_path).count("pip install .") == 4
