"""exampled.serialize and exampled.Writer. Arrow's part is among the ecosystem's tests."""

import contextlib
import enum
import os
import resource
import signal
import subprocess
import sys
import threading
from collections import OrderedDict
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest

import exampled
from support import ROOT
from support.records import example, floats, ints, strings
from support.tfrecord import frame, read_tfrecord

GRID = np.arange(6).reshape(2, 3)


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name="out"):
    return read_tfrecord(Path(name))


@pytest.mark.parametrize(
    ("value", "feature"),
    [
        (True, ints(1)),
        ([-(2**63), 2**63 - 1], ints(-(2**63), 2**63 - 1)),
        (enum.IntEnum("Size", "SMALL LARGE").LARGE, ints(2)),
        (range(2), ints(0, 1)),
        ((1, 0.5), floats(1, 0.5)),
        ([7] * 300 + [True, 1 << 40, 7], ints(*[7] * 300, 1, 1 << 40, 7)),
        ([1, 1, 0.5, 0.5, 2], floats(1, 1, 0.5, 0.5, 2)),
        (["é", b"\xff", bytearray(b"a"), memoryview(b"b")], strings("é", b"\xff", "a", "b")),
        ([], b""),
        (np.zeros((2, 0), "float64"), floats()),
        (np.zeros((2, 0), "U3"), strings()),
        ([np.array([], "S1")], strings()),
        ([10**30, 0.5], floats(1e30, 0.5)),
        ([0.5, 2**63], floats(0.5, 2**63)),
        ([2**63, np.float32(0.5)], floats(2**63, 0.5)),
        (GRID.T, ints(0, 3, 1, 4, 2, 5)),
        (GRID.astype(">u2"), ints(*range(6))),
        (np.frombuffer(bytes(9), "int64", offset=1), ints(0)),
        ([GRID[0], (3, 4, np.int8(5))], ints(*range(6))),
        ([GRID > 3], ints(0, 0, 0, 0, 1, 1)),
        ([np.float16(0.5), np.float64(1), np.longdouble(2), np.array(3.0)], floats(0.5, 1, 2, 3)),
        (np.array([["a"], ["bc"]]), strings("a", "bc")),
        (np.array([b"a\0", np.str_("b")], object), strings(b"a\0", "b")),
        (np.ma.array([1, 2]), ints(1, 2)),
    ],
)
def test_values_tell_their_types(value, feature):
    assert exampled.serialize({"z": None, "y": np.ma.masked, "v": value}) == example(v=feature)


def test_lengths_grow_where_they_should():
    for key in ("k" * size for size in (0, 1, 63, 64, 110, 130)):
        for value, feature in (-1, ints(-1)), (0, ints(0)), (0.5, floats(0.5)):
            assert exampled.serialize({key: value}) == example(**{key: feature})


def cycle():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (2**63, "9223372036854775808 does not fit int64"),
        ([1, 2**63], "9223372036854775808 does not fit int64"),
        ([-1, 2**63], "does not fit int64"),
        ([2**63, -1], "does not fit int64"),
        ([2**64, np.int8(1), 1], "does not fit int64"),
        (-(2**64), "does not fit int64"),
        (10**400, "too large"),
        (np.array([2**63], "uint64"), "does not fit int64"),
        (1e39, "does not fit float32"),
        (np.finfo(np.longdouble).max, "does not fit float32"),
        ([1, "a"], "both strings and numbers"),
        ([1, None], "null"),
        (np.ma.array([1, 2], mask=[0, 1]), "null"),
        ([[1], [2, 3]], "lists of 1 and of 2"),
        ({1}, "type set"),
        ({"a": 1}, "type dict"),
        (np.datetime64("2020-01-01"), "datetime64"),
        (np.timedelta64(1, "s"), "timedelta64"),
        (np.array([1j]), "complex"),
        ("\ud800", "surrogates"),
        (cycle(), "nested more than"),
        (exampled.SparseTensor(np.array([[1]]), np.array([7]), np.array([3])), "SparseFeature"),
    ],
)
def test_nothing_is_lost_silently(value, cause):
    with pytest.raises(exampled.DataError, match=f'^key "v": .*{cause}') as raised:
        exampled.serialize({"v": value})
    assert raised.value.key == "v"


def float_spec(**members):
    return {"v": exampled.FixedLenSequenceFeature([], "float32", True, **members)}


@pytest.mark.parametrize(
    "value",
    [
        1_700_000_000.5,
        [0.5, -(2.0**23) - 0.5],
        np.array([1.0, 2**24 + 1]),
        [2**24 + 1, 0.5],
        [0.5, 2**63 - 1],
        [2**53 + 1, np.float32(0.5)],
        [np.float32(0.5), np.uint64(2**64 - 1)],
        1.2345678912e30,
    ],
)
def test_only_a_spec_with_float_accepts_coarse_rounding(value):
    for spec in None, float_spec(cast="float64"):
        with pytest.raises(exampled.DataError, match=r"would be stored as .*accepts the rounding"):
            exampled.serialize({"v": value}, spec)
    rounded = floats(*np.array(value, "float64").ravel())
    assert exampled.serialize({"v": value}, float_spec()) == example(v=rounded)


def test_fine_rounding_and_the_same_decimal_need_no_spec():
    values = [0.1, 1e-50, 2**23 - 0.25, 2**23 + 0.25, 2.0**40, 1e30, 1.234568e15, -np.inf, np.nan]
    for spec in None, float_spec(cast="float64"):
        assert exampled.serialize({"v": values}, spec) == example(v=floats(*values))


def test_the_remedy_for_rounding_is_exact():
    with pytest.raises(exampled.DataError, match="16777217 would be stored as 16777216"):
        exampled.serialize({"v": np.array([2**24 + 1])}, float_spec(cast="float64"))
    decode = {"from": "raw", "dtype": "float64", "shape": []}
    spec = {"v": exampled.FixedLenFeature([], "string", decode=decode)}
    with exampled.Writer("out", spec) as writer:
        writer.write({"v": 1_700_000_000.5})
    assert exampled.open("out", spec)[:]["v"].tolist() == [1_700_000_000.5]


@pytest.mark.parametrize("values", [[1, 1.5], [1.5, 1]])
def test_integers_and_floats_in_one_key_need_a_spec_in_either_order(values):
    with (
        pytest.raises(exampled.DataError, match="give every row floats"),
        exampled.Writer("out") as writer,
    ):
        writer.write_batch({"v": values})
    with exampled.Writer("out", float_spec()) as writer:
        writer.write_batch({"v": values})
    assert written() == [example(v=floats(value)) for value in values]


def test_equal_rows_give_equal_bytes():
    rows = [{"b": 1, "a": "x"}, OrderedDict(a=b"x", b=[1]), MappingProxyType({"b": 1, b"a": "x"})]
    assert {exampled.serialize(row) for row in rows} == {example(a=strings("x"), b=ints(1))}
    assert exampled.serialize({}) == b""
    with pytest.raises(exampled.DataError, match="not a string"):
        exampled.serialize({1: 1})
    with pytest.raises(TypeError, match="not list"):
        exampled.serialize([{"a": 1}])


def test_a_value_may_empty_its_own_row():
    class Vandal:
        def __array__(self, *_, **__):
            row["v"].clear()
            row.clear()
            return np.array("b")

    row = {"v": ["a" * int("99"), Vandal(), "c"]}
    assert exampled.serialize(row) == example(v=strings("a" * 99, "b"))


def test_shards_appear_together_at_the_end():
    with exampled.Writer(Path("out@2.gz")) as writer:
        writer.write({"id": 0})
        writer.write(b"any bytes")
        writer.write_batch({"id": np.array([2, 3]), "tags": [["a"], None], "grid": GRID})
        writer.write_batch({})
        assert all(name.startswith(".") for name in os.listdir())
    assert [written(name) for name in sorted(os.listdir())] == [
        [example(id=ints(0)), example(grid=ints(0, 1, 2), id=ints(2), tags=strings("a"))],
        [b"any bytes", example(grid=ints(3, 4, 5), id=ints(3))],
    ]
    writer.close()
    with pytest.raises(exampled.Error, match="closed"):
        writer.write({})


def test_a_bad_row_is_named_and_writing_goes_on():
    with exampled.Writer("out") as writer:
        writer.write({"a": 1})
        with pytest.raises(exampled.DataError, match=r'^record 1: key "a": it is float here'):
            writer.write({"a": 0.5})
        with pytest.raises(exampled.DataError) as raised:
            writer.write_batch({"a": [2, "x", 3]})
        assert (raised.value.record, raised.value.key) == (3, "a")
        for columns, cause in [({"a": [1], "b": GRID}, "2 rows"), ({"a": "xy"}, "single value")]:
            with pytest.raises(exampled.DataError, match=cause):
                writer.write_batch(columns)
        with pytest.raises(TypeError, match="not list"):
            writer.write_batch([{"a": 1}])
    assert written() == [example(a=ints(1)), example(a=ints(2))]


@pytest.mark.parametrize("later", [[0, 0], "text", object()])
def test_a_batch_ends_at_the_first_row_that_its_spec_cannot_read(later):
    rows = [[i, i] for i in range(600)]
    rows[300], rows[302] = [1], later
    with exampled.Writer("out", {"a": exampled.FixedLenFeature([2], "int64")}) as writer:
        with pytest.raises(exampled.DataError) as raised:
            writer.write_batch({"a": rows})
        assert (raised.value.record, raised.value.code) == (300, "shape_mismatch")
        with pytest.raises(exampled.DataError, match=r"^record 301: "):
            writer.write({"a": [1]})
        writer.write_batch({"a": [[300, 300], [301, 301]]})
    assert written() == [example(a=ints(i, i)) for i in range(302)]


def test_what_is_read_can_be_written_under_its_spec():
    decode = {"from": "tensor", "dtype": "int16", "shape": [2, 3]}
    spec = {
        "grid": exampled.FixedLenFeature([], "string", decode=decode),
        "steps": exampled.FixedLenSequenceFeature([], "int64", True, pad_to=3, lengths=True),
        "tags": exampled.VarLenFeature("string"),
        "rows": exampled.RaggedFeature("int64", "v", [exampled.RaggedFeature.RowLengths("n")]),
    }
    bag = {"bag": exampled.SparseFeature("i", "w", "float32", 9)}
    row = {"grid": GRID, "steps": [7], "tags": ["a", "b"], "rows": [[1], [], [2, 3]]}
    rows = [row, row | {"tags": [], "steps": []}]
    sparse = {"bag": {"indices_0": [4], "values": [1]}}
    with exampled.Writer("out", spec | bag) as writer:
        for row in rows:
            writer.write(row | sparse | {"_record": 0})
        with pytest.raises(exampled.DataError, match=r'record 2: .*"grid" is missing'):
            writer.write(b"")
    data = exampled.open("out", spec | bag)
    assert data[0]["grid"].tolist() == GRID.tolist()
    assert [exampled.serialize(data[i], spec | bag) for i in range(2)] == written()

    batch = exampled.open("out", spec)[:]
    with exampled.Writer("again", spec) as writer:
        writer.write_batch(batch | {"steps.lengths": batch.lengths["steps"]})
    assert written("again") == [exampled.serialize(row, spec) for row in rows]


@pytest.mark.parametrize("kind", [OSError, KeyboardInterrupt])
def test_an_exception_leaves_the_former_file(kind):
    Path("out").write_text("former")

    class Source:
        def __array__(self, *_, **__):
            raise kind

    with pytest.raises(kind), exampled.Writer("out") as writer:
        writer.write_batch({"a": [bytes(1 << 20), Source()]})
    assert os.listdir() == ["out"]
    assert Path("out").read_text() == "former"


def test_a_signal_interrupts_a_batch():
    former = signal.signal(signal.SIGALRM, signal.default_int_handler)
    endless = np.empty((1 << 40, 0))
    writer = exampled.Writer("out.gz")
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(KeyboardInterrupt), writer:
        writer.write_batch({"a": endless})
    signal.signal(signal.SIGALRM, former)
    assert os.listdir() == []


@pytest.mark.parametrize("stage", ["open", "write", "write_batch", "close"])
def test_a_signal_interrupts_the_wait_for_a_pipe(stage):
    def stall():
        with exampled.Writer("pipe") as writer:
            if stage == "write_batch":
                writer.write_batch({"a": np.zeros((1000, 1000))})
            writer.write(bytes(1 << 20 if stage == "write" else 200_000))

    os.mkfifo("pipe")
    with contextlib.ExitStack() as stack:
        if stage != "open":
            stack.callback(os.close, os.open("pipe", os.O_RDONLY | os.O_NONBLOCK))
        former = signal.signal(signal.SIGALRM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGALRM, former)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt) as raised:
            stall()
    assert raised.value.__context__ is None


ENDED_WHILE_PUBLISHING = """
import os, sys, threading, exampled

def end_once_a_shard_changes():
    try:
        while os.stat("out-00000-of-01000").st_size == former_size:
            pass
    finally:
        os.kill(os.getpid(), int(sys.argv[1]))

former_size = os.stat("out-00000-of-01000").st_size
with exampled.Writer("out@1000") as writer:
    for _ in range(1000):
        writer.write(b"newer")
    threading.Thread(target=end_once_a_shard_changes).start()
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_between_renames_leaves_no_mix(number):
    for index in range(1000):
        Path(f"out-{index:05}-of-01000").write_bytes(frame(b"old"))
    environment = os.environ | {"PYTHONPATH": str(Path(exampled.__file__).parents[1])}
    command = [sys.executable, "-c", ENDED_WHILE_PUBLISHING, str(int(number))]
    assert subprocess.run(command, env=environment).returncode == -number
    shards = [path.read_bytes() for path in Path().glob("out-*")]
    assert len(set(shards)) <= 1
    if number == signal.SIGTERM:
        assert shards == [frame(b"newer")] * 1000
        assert len(os.listdir()) == 1000


def test_a_full_disk_sticks_and_leaves_nothing():
    former = resource.getrlimit(resource.RLIMIT_FSIZE)
    writer = exampled.Writer("out")
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, former[1]))
    try:
        with pytest.raises(exampled.Error, match="cannot write"):
            writer.write(bytes(1 << 20))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, former)
    with pytest.raises(exampled.Error, match="cannot write"):
        writer.close()
    assert os.listdir() == []


def test_a_writer_that_is_never_closed_says_so():
    with pytest.warns(exampled.DataWarning, match="never closed"):
        exampled.Writer("out").write({})
    assert os.listdir() == []


def test_threads_share_a_writer_and_may_drain_its_pipe():
    os.mkfifo("pipe")
    drain = threading.Thread(target=lambda: Path("out").write_bytes(Path("pipe").read_bytes()))
    drain.start()
    with exampled.Writer("pipe") as writer:
        batch = {"a": np.zeros((200, 1000), "float32")}
        threads = [threading.Thread(target=writer.write_batch, args=[batch]) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    drain.join()
    assert exampled.inspect("out")["records"] == 600


def test_a_child_process_neither_writes_nor_removes():
    with exampled.Writer("out") as writer:
        writer.write(b"parent")
        if (child := os.fork()) == 0:
            try:
                writer.write(b"child")
            except exampled.Error as error:
                writer.close()
                os._exit(0 if "parent process" in error.message else 1)
            os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
    assert written() == [b"parent"]


@pytest.mark.parametrize("call", ["serialize({})", "Writer('out')"])
def test_the_pure_package_says_what_to_install(call):
    command = [sys.executable, "-B", "-c", f"import exampled; exampled.{call}"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python/src")}
    said = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert "install the compiled wheel" in said.splitlines()[-1]
