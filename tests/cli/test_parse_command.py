"""exampled parse: what it reads, what it writes, and what it does with bad records."""

import gzip
import os
import subprocess
import zlib
from pathlib import Path

import pytest

from support.client import TIMEOUT_SECONDS
from support.command import ids
from support.conformance import REAL_FILES, assert_matches_tensorflow, real_spec
from support.records import NO_KIND, example, floats, ints, sequence_example, steps, strings
from support.tfrecord import HEADER_SIZE, frame, tfrecord
from support.wire import varint

WRONG_TYPE = example(id=floats(0.5))
ARROW_END = b"\xff\xff\xff\xff\0\0\0\0"


def numbered(numbers, bad=()):
    return tfrecord(WRONG_TYPE if n in bad else example(id=ints(n)) for n in numbers)


def test_files_and_standard_input_come_out_in_order(exampled, id_spec):
    Path("a").write_bytes(numbered(range(500)))
    Path("b").write_bytes(gzip.compress(numbered(range(500, 900))))
    Path("empty").write_bytes(b"")
    Path("c").write_bytes(zlib.compress(numbered(range(1000, 1300))))
    files = ["a", "b", "empty", "-", "c"]
    piped = numbered(range(900, 1000))
    outcome = exampled("parse", "--spec", id_spec, "--batch-size", 3, *files, input=piped)
    assert ids(outcome) == list(range(1300))
    assert outcome.stderr == ""


def test_a_spec_is_inferred_from_all_the_files(exampled):
    Path("a").write_bytes(tfrecord([example(id=ints(1), mixed=ints(), untyped=NO_KIND)]))
    Path("b").write_bytes(tfrecord([example(id=ints(2), mixed=floats(), tags=strings("x"))]))
    outcome = exampled("parse", "a", "b")
    assert outcome.json_lines() == [{"id": 1, "tags": None}, {"id": 2, "tags": ["x"]}]
    assert 'left out feature "mixed"' in outcome.stderr
    assert 'left out feature "untyped"' in outcome.stderr


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (example(x=ints(10)), example(x=floats(10.5)), 1),
        (example(x=ints()), example(x=floats(10.5)), 1),
        (sequence_example({}, x=steps(ints(1))), sequence_example({}, x=steps(floats(1))), 1),
        (example(id=ints(1)), example(**{"x\0": ints(1)}), 2),
    ],
)
def test_an_inferred_spec_drops_no_values(exampled, first, second, status):
    Path("a").write_bytes(tfrecord([example(id=ints(1)), first, second]))
    for flags in [], ["--on-error", "skip"]:
        outcome = exampled("parse", *flags, "a", status=status)
        assert (outcome.stdout, "cannot infer a spec that keeps" in outcome.stderr) == (b"", True)
    assert '"x' in exampled("parse", "--spec", "a", "a", status=2).stderr
    Path("spec.json").write_bytes(exampled("spec", "a").stdout)
    assert len(exampled("parse", "--spec", "spec.json", "a").json_lines()) == 3


def test_feature_lists_are_inferred(exampled):
    record = sequence_example({"user": ints(7)}, clicks=steps(ints(1, 2), NO_KIND))
    Path("a").write_bytes(tfrecord([record]))
    assert exampled("parse", "a").json_lines() == [{"user": 7, "clicks": [[1, 2], []]}]


def test_the_limit_bounds_inference_too(exampled):
    Path("a").write_bytes(numbered(range(3)))
    Path("b").write_bytes(numbered(range(3, 9), bad={5}))
    outcome = exampled("parse", "--limit", 5, "a", "b")
    assert (ids(outcome), outcome.stderr) == ([0, 1, 2, 3, 4], "")


def test_json_has_a_document_for_each_batch(exampled):
    Path("a").write_bytes(numbered(range(5)))
    documents = exampled("parse", "--format", "json", "--batch-size", 2, "a").json_lines()
    assert [d["outputs"]["id"]["values"] for d in documents] == [[0, 1], [2, 3], [4]]


def test_large_records_shorten_only_the_default_batch(exampled):
    Path("a").write_bytes(frame(example(id=ints(1), text=strings("x" * 50_000))) * 100)
    sizes = [d["batch_size"] for d in exampled("parse", "--format", "json", "a").json_lines()]
    assert sum(sizes) == 100
    assert max(sizes) < 50
    assert exampled("parse", "--format=json", "--batch-size=100", "a").json()["batch_size"] == 100


def test_protobuf_responses_have_a_length_before_them(exampled):
    Path("a").write_bytes(numbered(range(5)))
    rest = exampled("parse", "--format", "proto", "--batch-size", 2, "a").stdout
    for batch_size in (2, 2, 1):
        assert rest[1:3] == b"\x08" + varint(batch_size)
        rest = rest[1 + rest[0] :]
    assert rest == b""


def test_arrow_is_one_stream_even_with_no_records(exampled, id_spec):
    Path("empty").write_bytes(b"")
    Path("a").write_bytes(numbered(range(5)))
    arrow = ("parse", "--spec", id_spec, "--format", "arrow")
    schema = exampled(*arrow, "empty").stdout.removesuffix(ARROW_END)
    assert b"id" in schema
    batch = exampled(*arrow, "a").stdout.removeprefix(schema).removesuffix(ARROW_END)
    assert exampled(*arrow, "a", "empty", "a").stdout == schema + batch + batch + ARROW_END


def test_query_options_are_flags(exampled):
    Path("a").write_bytes(tfrecord([example(id=ints(2**60), name=strings("a"))]))
    outcome = exampled("parse", "--int64", "string", "--bytes", "base64", "a")
    assert outcome.json() == {"id": str(2**60), "name": {"b64": "YQ=="}}


@pytest.mark.parametrize("bad", [0, 10, 14, 99])
def test_records_before_a_bad_one_are_written(exampled, id_spec, bad):
    Path("a").write_bytes(numbered(range(100), bad={bad, bad + 3, bad + 10}))
    outcome = exampled("parse", "--spec", id_spec, "--batch-size", 10, "a", status=1)
    assert ids(outcome) == list(range(bad))
    [line] = outcome.stderr.splitlines()
    assert line.startswith(f'exampled: "a", offset {len(numbered(range(bad)))}: record {bad}: ')


def test_records_before_a_cut_are_written(exampled):
    Path("a").write_bytes(numbered(range(5))[:-3])
    outcome = exampled("parse", "a", status=1)
    assert ids(outcome) == [0, 1, 2, 3]
    assert "record 4" in outcome.stderr


def test_skipped_records_are_listed_and_summed(exampled, id_spec):
    damaged = bytearray(numbered(range(3)))
    damaged[HEADER_SIZE] ^= 1
    Path("a").write_bytes(numbered(range(3), bad={1}))
    Path("b").write_bytes(damaged)
    outcome = exampled("parse", "--spec", id_spec, "--on-error", "skip", "a", "b")
    assert outcome.json_lines() == [{"_record": n, "id": n} for n in (0, 2, 1, 2)]
    first, second, summary = outcome.stderr.splitlines()
    assert first.startswith(f'exampled: skipped "a", offset {len(numbered([0]))}: record 1: ')
    assert second.startswith('exampled: skipped "b", offset 0: record 0: ')
    assert summary == "exampled: parsed 4 records and skipped 2"


def test_max_errors_counts_over_the_whole_run(exampled, id_spec):
    Path("a").write_bytes(numbered(range(6), bad={1, 4}))
    skip = ("parse", "--spec", id_spec, "--on-error=skip", "--batch-size=3", "a", "a")
    assert ids(exampled(*skip, "--max-errors=4")) == [0, 2, 3, 5] * 2
    outcome = exampled(*skip, "--max-errors=3", status=1)
    assert ids(outcome) == [0, 2, 3, 5, 0, 2, 3]
    *skipped, last = outcome.stderr.splitlines()
    assert len(skipped) == 3
    assert "more than 3 bad records" in last
    assert "record 4" in last


def test_a_failure_does_not_wait_for_more_input(binary, id_spec):
    command = [binary, "parse", "--spec", id_spec, "--batch-size", "1", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        os.write(process.stdin.fileno(), numbered(range(50), bad={49}))
        assert process.wait(TIMEOUT_SECONDS) == 1
        assert b"record 49" in process.stderr.read()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "needs FILE"),
        (["-"], 2, "give --spec"),
        (["/dev/null"], 2, "give --spec"),
        (["."], 2, "is a folder"),
        (["a", "absent"], 1, 'cannot read "absent": No such file'),
        (["--limit", "-1", "a"], 2, "--limit"),
        (["--batch-size", "0", "a"], 2, "--batch-size"),
        (["--format", "csv", "a"], 2, "jsonl"),
        (["--spec", "absent", "a"], 2, "absent"),
        (["--signature", "x", "a"], 2, "needs --spec"),
        (["empty"], 1, "cannot infer a spec from 0 records"),
        (["table.csv"], 1, "CSV"),
    ],
)
def test_mistakes_are_explained_before_any_output(exampled, arguments, status, words):
    Path("a").write_bytes(numbered(range(3)))
    Path("empty").write_bytes(b"")
    Path("table.csv").write_text("id,name,age\n" + "1,ann,31\n" * 5)
    outcome = exampled("parse", *arguments, status=status)
    assert words in outcome.stderr
    assert outcome.stdout == b""


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files_give_the_tensors_of_tensorflow(exampled, real_data, name):
    path = real_data / name
    whole = ("--format", "json", "--batch-size", 100_000)
    outcome = exampled("parse", "--spec", real_spec(path), *whole, path)
    assert_matches_tensorflow(path, outcome.json())


def test_outputs_chooses_among_those_of_the_spec(exampled):
    records = [example(a=ints(1), b=ints(2), mixed=value) for value in (ints(3), strings("3"))]
    Path("data").write_bytes(tfrecord(records))
    assert exampled("parse", "--outputs", "b", "data").json_lines() == [{"b": 2}] * 2
    assert 'no output "mixed"' in exampled("parse", "--outputs=a,mixed", "data", status=2).stderr
    Path("spec.json").write_bytes(exampled("spec", "data").stdout)
    chosen = exampled("parse", "--spec", "spec.json", "--outputs", "a", "data")
    assert chosen.json_lines() == [{"a": 1}] * 2
