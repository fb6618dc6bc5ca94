"""One bad record costs one record, and a file of another format is refused whole."""

import json
from pathlib import Path

import pytest

from support.command import ids
from support.records import example, ints, strings
from support.tfrecord import frame, header, tfrecord, zstd_frame

SKIP = ("--on-error", "skip")
BY_ROW_IDS = {"kind": "RaggedFeature", "dtype": "int64"} | {
    "partitions": [{"kind": "ValueRowIds", "key": "row"}]
}


def numbered(numbers):
    return tfrecord(example(id=ints(n)) for n in numbers)


def save_spec(**features):
    Path("s.json").write_text(json.dumps({"features": features}))
    return "--spec", "s.json"


@pytest.mark.parametrize("announced", [500, 20_000, 1 << 30, 1 << 40])
def test_a_torn_record_costs_no_other(exampled, id_spec, announced):
    torn = header(announced) + bytes(300)
    Path("a").write_bytes(numbered(range(1500)) + torn + numbered(range(1500, 1600)))
    failed = exampled("parse", "--spec", id_spec, "a", status=1)
    assert ids(failed) == list(range(1500))
    assert "record 1500: the record at offset" in failed.stderr
    skipped = exampled("parse", "--spec", id_spec, *SKIP, "a")
    assert ids(skipped) == list(range(1600))
    assert skipped.stderr.endswith(
        "parsed 1600 records and skipped an unknown number of records in 1 damaged region\n"
    )


def test_a_record_beyond_the_limit_is_passed_over_without_being_held(exampled, id_spec):
    size = 1 << 31
    with open("a", "wb") as file:
        file.write(numbered([0]) + header(size))
        file.seek(size + 4, 1)
        file.write(numbered([1]))
    outcome = exampled("parse", "--spec", id_spec, *SKIP, "a")
    assert ids(outcome) == [0, 1]
    assert "record 1: it has 2147483648 bytes, and a record must be under 2 GiB" in outcome.stderr


def test_a_costly_record_is_named_by_parse_and_inspect_alike(exampled):
    spec = save_spec(v=BY_ROW_IDS)
    Path("a").write_bytes(tfrecord(example(v=ints(1), row=ints(n)) for n in (0, 2_000_000_000, 1)))
    words = 'record 1: its own outputs need at least 14.9 GiB with feature "v"'
    failed = exampled("parse", *spec, "a", status=1)
    assert (failed.json(), words in failed.stderr) == ({"v": [[1]]}, True)
    skipped = exampled("parse", *spec, *SKIP, "a")
    assert [row["_record"] for row in skipped.json_lines()] == [0, 2]
    assert words in skipped.stderr
    [violation] = exampled("inspect", "--json", *spec, "a", status=1).json()["violations"]
    assert violation["error"]["message"].startswith(words)


def test_the_default_batch_is_halved_until_its_output_fits(exampled):
    padded = {"kind": "FixedLenSequenceFeature", "dtype": "int64", "allow_missing": True}
    spec = save_spec(x=padded | {"shape": []})
    Path("a").write_bytes(frame(b"") * 1000 + frame(example(x=ints(*[1] * 150_000))))
    given = exampled("parse", *spec, "--format=proto", "--batch-size=1001", "a", status=1)
    assert 'record 1000: feature "x" has a length of 150000' in given.stderr
    exampled("parse", *spec, "--format=proto", "--output=/dev/null", "a")


def wide_spec(kind):
    Path("a").write_bytes(frame(b"") * 1000)
    return save_spec(**{f"key_{n}": {"kind": kind, "dtype": "int64"} for n in range(999)})


def default_batch_sizes(exampled, spec):
    return [d["batch_size"] for d in exampled("parse", *spec, "--format=json", "a").json_lines()]


def test_a_wide_spec_shortens_the_default_batch(exampled):
    sizes = default_batch_sizes(exampled, wide_spec("RaggedFeature"))
    assert sum(sizes) == 1000
    assert max(sizes) < 400


def test_absent_sparse_keys_shorten_only_batches_of_rows(exampled):
    spec = wide_spec("VarLenFeature")
    assert default_batch_sizes(exampled, spec) == [1000]
    # A marker starts the schema, each batch and the end. Null rows hold no such bytes.
    markers = exampled("parse", *spec, "--format=arrow", "a").stdout.count(b"\xff" * 4)
    assert 4 < markers - 2 < 10


def test_a_value_that_is_not_text_costs_its_record(exampled):
    spec = save_spec(name={"kind": "VarLenFeature", "dtype": "string"})
    names = [b"first", b"b\xff", b"third"]
    Path("a").write_bytes(tfrecord(example(name=strings("x", name)) for name in names))
    outcome = exampled("parse", *spec, *SKIP, "--format=arrow", "--strings=utf8", "a")
    assert b"xfirstxthird" in outcome.stdout
    assert 'record 1: feature "name" holds bytes that are not UTF-8' in outcome.stderr


def test_zstandard_is_read(exampled):
    Path("a").write_bytes(zstd_frame(numbered(range(3))) + zstd_frame(numbered([3])))
    assert ids(exampled("parse", "a")) == [0, 1, 2, 3]
    assert exampled("inspect", "--json", "a").json()["compression"] == "zstd"


@pytest.mark.parametrize("command", [("inspect",), ("spec",), ("parse", *SKIP)])
def test_framed_snappy_is_refused_by_name(exampled, command):
    Path("a").write_bytes(b"\xff\x06\0\0sNaPpY\1\xff\xff\0...." + numbered(range(200)))
    outcome = exampled(*command, "a", "a", status=1)
    assert outcome.stdout == b""
    assert "Snappy data" in outcome.stderr


@pytest.mark.parametrize("command", ["parse", "copy", "show", "write"])
def test_a_run_that_keeps_nothing_fails_and_replaces_nothing(exampled, id_spec, command):
    Path("out").write_text("before")
    Path("a").write_bytes(b'{"id": {}\n' * 3 if command == "write" else numbered([1])[:-1])
    flags = {"parse": ["--spec", id_spec, "--output=out"], "show": []}.get(
        command, ["--output=out"]
    )
    assert "no record was kept" in exampled(command, *SKIP, *flags, "a", status=1).stderr
    assert Path("out").read_text() == "before"


@pytest.mark.parametrize("command", ["parse", "copy", "show", "count", "inspect"])
def test_a_file_of_another_format_is_not_one_bad_record(exampled, id_spec, command):
    Path("a").write_bytes(numbered([1]))
    Path("b").write_text("id,name\n" * 50)
    flags = {"parse": ["--spec", id_spec, *SKIP], "copy": ["--output=out", *SKIP], "show": SKIP}
    stderr = exampled(command, *flags.get(command, []), "a", "b", status=1).stderr
    assert (
        stderr == 'exampled: "b": this is not a TFRecord file: it looks like CSV or similar text\n'
    )


def test_a_summary_tells_records_from_regions_and_tails(exampled, id_spec):
    good = numbered(range(5))
    spoilt = good[:14] + b"!" + good[15:]
    Path("a").write_bytes(spoilt + bytes(99) + good + bytes(99) + good[:-1])
    unknown = ", and an unknown number in 2 damaged regions and 1 lost tail"
    parsed = exampled("parse", "--spec", id_spec, *SKIP, "a")
    assert parsed.stderr.endswith(f"parsed 13 records and skipped 1{unknown}\n")
    assert f"1 damaged record{unknown}" in exampled("inspect", "a", status=1).stdout.decode()
