"""Each command gives for ArrayRecord, Riegeli and Snappy what it gives for TFRecord."""

import gzip
from pathlib import Path

import pytest

from support.compressors import tensorflow_snappy
from support.datasets import numbered
from support.riegeli import array_record, riegeli
from support.tfrecord import tfrecord

RECORDS = list(map(numbered, range(50)))
FILES = {
    "array_record": lambda: array_record(RECORDS, 8, "zstd"),
    "riegeli": lambda: riegeli(RECORDS, 8),
    "snappy": lambda: tensorflow_snappy(tfrecord(RECORDS), 500),
}
COMMANDS = [
    "count",
    "parse",
    "parse --format arrow --batch-size 7",
    "show --limit 20",
    "spec",
    "copy --output -",
    "copy --shuffle --output -",
]


@pytest.mark.parametrize("kind", FILES)
def test_commands_read_it_by_name_in_a_folder_and_from_a_pipe(exampled, kind):
    Path("plain").write_bytes(tfrecord(RECORDS))
    Path("d").mkdir()
    Path("d/a").write_bytes(FILES[kind]())
    for command in map(str.split, COMMANDS):
        expected = exampled(*command, "plain").stdout
        assert exampled(*command, "d").stdout == expected, command
    assert exampled("copy", "--output", "-", "-", input=FILES[kind]()).stdout == tfrecord(RECORDS)
    Path("schema").write_text(
        'feature { name: "id" type: INT } feature { name: "name" type: BYTES }'
    )
    assert exampled("validate", "--schema", "schema", "d/a").stdout.endswith(b"No anomalies.\n")


def test_inspect_names_the_container(exampled):
    Path("a").write_bytes(FILES["array_record"]())
    first_line = exampled("inspect", "a").stdout.splitlines()[0]
    assert first_line == b'"a": 50 Examples, container: array_record, compression: zstd'


def test_it_takes_no_index_file(exampled):
    Path("a").write_bytes(FILES["array_record"]())
    Path("b").write_bytes(tfrecord(RECORDS))
    assert "takes no index file" in exampled("index", "a", "b").stderr
    assert [path.name for path in Path().glob("*.index")] == ["b.index"]
    Path("b.index").rename("a.index")
    assert exampled("count", "a").stdout == b"50\n"


@pytest.mark.parametrize(
    "pack",
    [
        lambda records: array_record(records, 8, "zstd"),
        lambda records: gzip.compress(tfrecord(records), 1),
        tfrecord,
    ],
)
def test_a_record_too_large_to_prefetch_comes_in_its_turn(exampled, pack):
    records = [*RECORDS, bytes(9 << 20), *RECORDS]
    Path("a").write_bytes(pack(records))
    Path("b").write_bytes(pack(records[50:]))
    expected = tfrecord(records + records[50:])
    assert exampled("copy", "--output", "-", "a", "b").stdout == expected
