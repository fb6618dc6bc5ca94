"""The Python client with pyarrow."""

import io

import numpy as np
import pyarrow as pa
import pytest

import exampled
from exampled import _arrow
from exampled._client import _request
from exampled._transport import Target
from support import ROOT
from support.daemon import Daemon
from support.records import example, ints
from support.tfrecord import read_tfrecord, tfrecord

ARROW = "application/vnd.apache.arrow.stream"
CONFIG = ROOT / "config/exampled.json"
DEMO = read_tfrecord(ROOT / "config/demo.tfrecord")
SPEC = {"id": exampled.FixedLenFeature([], "int64")}


@pytest.fixture(scope="module")
def client(binary):
    with Daemon(binary, "--config", CONFIG) as daemon, exampled.Client(daemon.url) as client:
        yield client


def test_arrow_columns_are_views_of_the_response(client):
    body = _request.of_records(DEMO, (), None)
    response = client._transport.post(Target("/v1/specs/demo/parse?format=arrow", ARROW), body)
    ages = _arrow.read_table(response)["age"].chunk(0).to_numpy()
    assert ages.tolist() == [31, -1, 54]
    assert ages.flags.aligned
    assert np.shares_memory(ages, np.frombuffer(response, np.uint8))


def test_skipped_records_are_listed(client):
    table = client.parse_arrow(
        [b"\xff", DEMO[0], example()], "demo", on_error="skip", strings="utf8"
    )
    assert table.select(["_record", "tags"]).to_pylist() == [
        {"_record": 1, "tags": ["news", "sport"]}
    ]
    skipped = exampled.skipped_records(table)
    assert [(error.code, error.record, error.key, error.offset) for error in skipped] == [
        ("malformed_record", 0, None, None),
        ("missing_feature", 2, "score", None),
    ]


def test_tables_number_their_rows_from_the_start_of_the_file(client):
    records = [example(id=ints(number)) for number in range(40)]
    data = tfrecord(records[:9]) + bytes(30) + tfrecord([*records[10:20], b"", *records[21:]])
    tables = list(client.read_tfrecords_arrow(io.BytesIO(data), SPEC, 4, on_error="skip"))
    kept = [index for index in range(40) if index not in (9, 20)]
    assert pa.concat_tables(tables).to_pydict() == {"_record": kept, "id": kept}
    assert [error.record for t in tables for error in exampled.skipped_records(t)] == [9, 20]


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary_view()])
def test_arrow_arrays_are_records(client, kind):
    array = pa.array([b"\xff", *DEMO, None], kind)
    for records in array[1:4], pa.chunked_array([array[1:2], array[:0], array[2:4]]):
        assert client.parse(records, "demo")["age"].tolist() == [31, -1, 54]
        assert client.inspect(records)["records"] == 3
    assert client.parse(array[:0], "demo").batch_size == 0
    assert client.parse(array[1], "demo")["age"].tolist() == 31

    with pytest.raises(exampled.DataError, match="record 2: it is null"):
        client.parse(array[2:], "demo")
    table = client.parse_arrow(pa.chunked_array([array[3:], array[1:2]]), "demo", on_error="skip")
    assert table.select(["_record", "age"]).to_pydict() == {"_record": [0, 2], "age": [54, 31]}
    (error,) = exampled.skipped_records(table)
    assert (error.record, error.message) == (1, "record 1: it is null (None), not bytes")


def test_an_array_of_text_is_explained(client):
    with pytest.raises(TypeError, match="record 1 must be bytes, not str"):
        client.parse(pa.array([None, "text"]), "demo")
