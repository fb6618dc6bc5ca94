import gzip
import json
import os
import resource
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from support.client import TIMEOUT_SECONDS
from support.daemon import wait_until
from support.messages import events, ranking_list
from support.records import (
    entry,
    example,
    example_of,
    floats,
    ints,
    sequence_example,
    steps,
    strings,
)
from support.tfrecord import read_tfrecord, tfrecord

ROWS = '{"id": 1, "tags": ["a", "é"]}\n{"id": 2, "tags": null}\n'
RECORDS = [example(id=ints(1), tags=strings("a", "é")), example(id=ints(2))]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def fixed(dtype, **members):
    return {"kind": "FixedLenFeature", "dtype": dtype, **members}


def padded(dtype, **members):
    return {"kind": "FixedLenSequenceFeature", "dtype": dtype, "allow_missing": True, **members}


def in_bytes(source, dtype, shape, **members):
    return {"from": source, "dtype": dtype, "shape": shape, **members}


@pytest.fixture
def write(exampled):
    """Writes rows under a spec, and gives the records; or with a status, the message."""

    def run(spec, *rows, status=0):
        Path("spec.json").write_text(json.dumps(spec))
        arguments = ["write", "--spec", "spec.json", "--output", "out", "-"]
        outcome = exampled(*arguments, input=lines(*rows), status=status)
        return outcome.stderr if status else read_tfrecord(Path("out"))

    return run


@pytest.mark.parametrize(
    "text",
    [ROWS, ROWS.rstrip(), "\ufeff" + ROWS.replace("\n", "\r\n"), "\n" + ROWS + " \n\r\n"],
)
def test_rows_become_records_however_they_were_saved(exampled, text):
    Path("rows").write_bytes(text.encode())
    outcome = exampled("write", "--output", "out", "rows", "-", input=text.encode())
    assert Path("out").read_bytes() == tfrecord(RECORDS * 2)
    assert (outcome.stdout, outcome.stderr) == (b"", "")


def test_lines_may_be_longer_than_a_read(exampled):
    sizes = [0, 700_000, 5, 262_135, 3]
    rows = lines(*({"s": "x" * size} for size in sizes))
    exampled("write", "--output", "out@2.gz", "--limit", 4, "-", input=rows)
    shown = exampled("parse", "out@2.gz").json_lines()
    assert [len(row["s"]) for row in shown] == [0, 5, 700_000, 262_135]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(ROWS.encode()), "compressed"),
        (tfrecord(RECORDS), "exampled copy"),
        (ROWS.encode("utf-16"), "UTF-16"),
        (ROWS.encode("utf-16-le"), "UTF-16"),
        (b'[{"id": 1}]', "JSON array"),
        (b'{\r\n "id": 1\r\n}', "several lines"),
        (ROWS.replace("\n", "\r").encode(), "CR alone"),
        (b"id,tags\n1,a\n", "must be an object"),
    ],
)
def test_another_format_is_named_and_never_skipped(exampled, content, cause):
    Path("rows").write_bytes(content)
    outcome = exampled("write", "--output", "out", "--on-error", "skip", "rows", status=1)
    assert '"rows": this is not JSON Lines' in outcome.stderr
    assert cause in outcome.stderr
    assert os.listdir() == ["rows"]


def test_a_bad_row_is_named_by_line_and_key(exampled):
    Path("rows").write_text('{"id": 1}\n\n{"id": "x"}\n{"id": \n{"id": 2}\n')
    Path("out").write_text("former")
    message = exampled("write", "--output", "out", "rows", status=1).stderr
    assert message.startswith('exampled: "rows", line 3: key "id": it is string here, but int64')
    assert Path("out").read_text() == "former"

    skip = ["write", "--output", "out", "rows", "--on-error", "skip"]
    assert "the most that max_errors allows" in exampled(*skip, "--max-errors", 1, status=1).stderr
    said = exampled(*skip).stderr.splitlines()
    assert said[1].startswith('exampled: skipped "rows", line 4: key "id": JSON column 8')
    assert said[2] == "exampled: wrote 2 records and skipped 2"
    assert read_tfrecord(Path("out")) == [example(id=ints(1)), example(id=ints(2))]


def test_bad_rows_are_reported_in_order_whichever_stage_finds_them(exampled, id_spec):
    rows = [{"id": i} for i in range(700)]
    bad = {3: {}, 4: {"id": "x"}, 255: {"id": [1, 2]}, 256: {}, 400: {"di": 1}, 699: {}}
    Path("rows").write_bytes(lines(*(bad.get(i, row) for i, row in enumerate(rows))))
    write = ["write", "--spec", id_spec, "--output", "out", "rows", "-"]
    assert exampled(*write, input=b"", status=1).stderr.startswith('exampled: "rows", line 4: ')

    said = exampled(*write, "--on-error", "skip", input=lines({})).stderr.splitlines()
    assert [line.split(": ")[1] for line in said[:6]] == [
        f'skipped "rows", line {i + 1}' for i in bad
    ]
    assert "standard input, line 1: " in said[6]
    assert read_tfrecord(Path("out")) == [example(id=ints(i)) for i in range(700) if i not in bad]


def test_a_row_that_cannot_be_read_is_reported_while_its_pipe_is_open(binary, id_spec):
    command = [binary, "write", "--spec", id_spec, "--output", "out", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(lines(*[{"id": 1}] * 100, {}))
        assert run.wait(TIMEOUT_SECONDS) == 1


def test_a_huge_integer_will_do_among_floats(exampled):
    rows = lines({"a": 0.5, "b": [10**20, 0.5]}, {"a": 10**20})
    exampled("write", "--output", "out", "-", input=rows)
    assert read_tfrecord(Path("out")) == [
        example(a=floats(0.5), b=floats(1e20, 0.5)),
        example(a=floats(1e20)),
    ]


@pytest.mark.parametrize("name", ["_context", "_examples", "_features"])
def test_a_key_named_as_a_member_of_show_needs_a_spec(exampled, write, name):
    refused = exampled("write", "--output", "out", "-", input=lines({name: 1}), status=1)
    assert f'line 1: "{name}" gives a whole record' in refused.stderr
    assert write({"features": {name: fixed("int64")}}, {name: 1}) == [example(**{name: ints(1)})]


def test_bad_usage_and_inputs_are_refused_before_anything_is_written(exampled, id_spec):
    Path("rows").write_text(ROWS)
    assert "needs --output" in exampled("write", "rows", status=2).stderr
    assert "cannot read" in exampled("write", "--output", "o", "rows", "absent", status=1).stderr
    for name in "rows", id_spec:
        exampled("write", "--output", name, "--spec", id_spec, "rows", status=2)
    with open("rows") as rows:
        exampled("write", "--output", "rows", "-", stdin=rows, status=2)
    assert Path("rows").read_text() == ROWS
    assert sorted(os.listdir()) == ["rows", "spec.json"]


def test_a_full_disk_leaves_nothing(exampled):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    rows = ROWS.encode() * 100
    outcome = exampled(
        "write", "--output", "o@2", "-", input=rows, preexec_fn=limit_files, status=1
    )
    assert "cannot write" in outcome.stderr
    assert os.listdir() == []
    assert (
        "No space" in exampled("write", "--output", "/dev/full", "-", input=rows, status=1).stderr
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing(binary, number):
    with subprocess.Popen([binary, "write", "--output", "o@2", "-"], stdin=subprocess.PIPE) as run:
        wait_until(lambda: len(os.listdir()) == 2, "the temporary files")
        run.send_signal(number)
        assert run.wait(TIMEOUT_SECONDS) == -number
    assert os.listdir() == []


@pytest.mark.parametrize("spelling", [[], ["--int64", "string", "--bytes", "base64"]])
def test_what_show_prints_comes_back(exampled, spelling):
    records = [
        example(a=ints(-(2**63)), b=floats(), c=b"", d=strings("NaN", "7", b"\xff")),
        example(a=floats(float("inf"), -0.0, 1e-45)),
        example_of(entry("a", ints(1)), entry(b"\xff", strings("x"))),
        sequence_example({"a": ints(1)}, a=steps(), b=steps(ints(), b"", floats(0.5))),
        ranking_list(example(d=ints(1)), example(d=ints(2)), context=example(q=strings("tea"))),
        *events(2),
        b"",
        b"plain text",
    ]
    Path("in").write_bytes(tfrecord(records))
    exampled("write", "--output", "out", "-", input=exampled("show", "in", *spelling).stdout)
    assert read_tfrecord(Path("out")) == records


def test_key_cast_and_decode_are_undone(write):
    features = {
        "big": fixed("string", decode=in_bytes("raw", "int16", [2], byte_order="big")),
        "flag": fixed("int64", cast="bool"),
        "half": fixed("string", decode=in_bytes("raw", "bfloat16", [])),
        "renamed": fixed("int64", key="n", cast="float"),
        "tensor": fixed("string", decode=in_bytes("tensor", "uint8", [-1, 2]), cast="float"),
    }
    row = {"big": [1, -2], "flag": True, "half": 1.01, "renamed": 3.0, "tensor": [[1.0, 2.0]]}
    assert write({"features": features}, row) == [
        example(
            big=strings(struct.pack(">2h", 1, -2)),
            flag=ints(1),
            half=strings(b"\x81\x3f"),
            n=ints(3),
            tensor=strings(bytes.fromhex("0804 1208 12020801 12020802 2202 0102")),
        )
    ]
    for change, cause in [
        ({"big": [1, 2, 3]}, "shape [3], but the spec decodes [2]"),
        ({"big": 1}, "shape [], but the spec decodes [2]"),
        ({"big": [1, 40000]}, "40000 does not fit int16"),
        ({"flag": 2}, '"flag"'),
        ({"half": 3.4e38}, "does not fit bfloat16"),
        ({"renamed": 0.5}, "0.5 does not fit int64"),
        ({"tensor": [[1, 2], [3]]}, "shape [2, 1], but the spec decodes [-1, 2]"),
        ({"tensor": "x"}, '"tensor"'),
    ]:
        message = write({"features": features}, row, row | change, status=1)
        assert "standard input, line 2: " in message
        assert cause in message


def test_zlib_is_one_stream_however_long(write):
    spec = {"features": {"a": fixed("string", decode=in_bytes("zlib", "int64", [-1]))}}
    (record,) = write(spec, {"a": list(range(150_000))})
    inflated = zlib.decompress(record[record.index(b"\x78\x01") :])
    assert inflated == struct.pack("<150000q", *range(150_000))


def test_padding_is_cut_to_the_lengths(write):
    spec = {"features": {"a": padded("string", pad_to=3, lengths=True)}}
    rows = [{"a": ["x", "", ""], "a.lengths": 1}, {"a.lengths": 0, "a": [""]}, {"a": ["y"]}]
    assert write(spec, *rows) == [example(a=strings(*kept)) for kept in (["x"], [], ["y"])]
    assert '"a.lengths" is 2' in write(spec, {"a": ["x"], "a.lengths": 2}, status=1)
    assert '"a.lengths" is -1' in write(spec, {"a": ["x"], "a.lengths": -1}, status=1)


def test_the_lists_of_a_ranking_row_must_agree(write):
    spec = {"example_features": {"a": fixed("int64"), "b": fixed("int64", default_value=0)}}
    assert 'has 1 example, but "a" has 2' in write(spec, {"a": [1, 2], "b": [1]}, status=1)
    assert "must be a list" in write(spec, {"a": 1}, status=1)
    assert "line 1: example 1: " in write(spec, {"a": [[1], [2, 3]]}, status=1)


SPARSE = {"kind": "SparseFeature", "dtype": "float", "index_key": "i", "value_key": "v", "size": 9}
PARTITIONS = [{"kind": "RowLengths", "key": "n"}]
RAGGED = {"kind": "RaggedFeature", "dtype": "string", "partitions": PARTITIONS}
ARRAYS = in_bytes("zlib", "float16", [-1, 2])


@pytest.mark.parametrize(
    ("spec", "rows"),
    [
        (
            {
                "features": {
                    "a": fixed("string", shape=[2], decode=ARRAYS),
                    "b": padded("string", decode=in_bytes("tensor", "uint64", [1])),
                    "c": fixed("string", decode=in_bytes("tensor", "bool", [-1])),
                    "r": RAGGED | {"decode": in_bytes("raw", "float64", [])},
                }
            },
            [
                {"a": [[[1, 2]], []], "b": [[2**64 - 1]], "c": [True], "r": [[0.1], []]},
                {"a": [[], []], "b": [], "c": [], "r": []},
            ],
        ),
        (
            {
                "context_features": {"a": fixed("int64", cast="uint8")},
                "sequence_features": {"a": padded("float", shape=[2], pad_to=2), "r": RAGGED},
            },
            [
                {
                    "a": 255,
                    "sequence.a": [[1, "NaN"], [0, 0]],
                    "sequence.a.lengths": 1,
                    "r": [[["x"], []], []],
                }
            ],
        ),
        (
            {
                "context_features": {"q": fixed("string")},
                "example_features": {
                    "q": fixed("string", decode=ARRAYS),
                    "p": padded("int64", pad_to=2, lengths=True),
                    "r": RAGGED,
                    "s": SPARSE,
                },
            },
            [
                {
                    "q": "tea",
                    "sequence.q": [[[1, 2]], []],
                    "p": [[7, 0], [8, 9]],
                    "p.lengths": [1, 2],
                    "r": [[], [["x"], ["y", "z"]]],
                    "s": {"indices_0": [[], [3]], "values": [[], [0.5]]},
                }
            ],
        ),
    ],
)
def test_parse_gives_the_rows_back(exampled, write, spec, rows):
    records = write(spec, *rows)
    parse = ["parse", "--spec", "spec.json", "out"]
    assert exampled(*parse).json_lines() == rows
    spelt = ["--int64", "string", "--bytes", "base64", "--with-file", "--on-error", "skip"]
    assert write(spec, *exampled(*parse, *spelt).json_lines()) == records


def test_with_file_names_each_rows_file(exampled, id_spec):
    Path("a").write_bytes(tfrecord(RECORDS))
    Path("bé").write_bytes(tfrecord(RECORDS[:1]))
    parse = ["parse", "--spec", id_spec, "--with-file", "a", "bé"]
    rows = exampled(*parse, "--on-error", "skip").json_lines()
    assert [list(row.values()) for row in rows] == [["a", 0, 1], ["a", 1, 2], ["bé", 0, 1]]
    assert list(rows[0]) == ["_file", "_record", "id"]
    assert "has tensors" in exampled(*parse, "--format", "json", status=2).stderr
    id_spec.write_text(json.dumps({"features": {"_file": fixed("int64", key="id")}}))
    assert 'named "_file"' in exampled(*parse, status=2).stderr
