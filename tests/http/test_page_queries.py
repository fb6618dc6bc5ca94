"""The page reaches any record, and any with a fault, alike by `exampled ui` and by uploads."""

import gzip
import json
import random
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest

from support.client import TFRECORD
from support.command import run_command
from support.daemon import Daemon
from support.messages import ranking_list
from support.records import example, floats, ints, strings
from support.riegeli import array_record, riegeli
from support.schemas import feature, struct
from support.tfrecord import frame, tfrecord
from support.viewer import Viewer

COUNT, DAMAGED, NOT_PROTOBUF = 4000, 3500, 3700
FLOATS, MISSING = [7, 3999], range(0, COUNT, 3)
SCHEMA = (
    feature("type: INT", "id")
    + feature("type: INT", "a/b")
    + feature("type: BYTES", "pad")
    + feature("type: INT presence { min_fraction: 0.9 }", "often")
)


@pytest.fixture(scope="module")
def content():
    """A file of some MiB, so that it has several marks."""
    pads = random.Random(0)

    def framed(i):
        features = {"id": ints(i), "a/b": floats(1) if i in FLOATS else ints(1)}
        features |= {"pad": strings(pads.randbytes(40_000 if i % 50 == 0 else 1))}
        features |= {} if i in MISSING else {"often": ints(1)}
        data = frame(b"\x0a\xff" if i == NOT_PROTOBUF else example(**features))
        return data[:-1] + bytes([data[-1] ^ 1]) if i == DAMAGED else data

    return b"".join(map(framed, range(COUNT)))


class Uploads:
    """Sends slices of one file, as the page does."""

    def __init__(self, daemon, content, spec):
        self.daemon, self.content, self.spec = daemon, content, spec
        (self.file,) = daemon.post(f"/ui/report?{urlencode(spec)}", content).json()["files"]

    def ask(self, route, options):
        start, offset = [mark for mark in self.file["marks"] if mark[0] <= options["from"]][-1]
        end = next((size for record, size in self.file["ends"] if record >= options["to"]), None)
        options = options | {"start": start, "offset": offset}
        query = urlencode(options | (self.spec if route == "faults" else {}))
        self.sent = self.content[offset:end]
        return self.daemon.post(f"/ui/{route}?{query}", self.sent, TFRECORD)


@contextmanager
def open_source(binary, folder, server, content, schema, form="plain"):
    path, schema_path = folder / "data", folder / "schema.pbtxt"
    path.write_bytes(gzip.compress(content, 1) if form == "gzip" else content)
    schema_path.write_text(schema)
    if server == "serve":
        with Daemon(binary, "--spec", f"schema={schema_path}") as daemon:
            yield Uploads(daemon, path.read_bytes(), {"spec": "schema"})
        return
    with Viewer(binary, "--schema", schema_path, path) as viewer:
        (viewer.file,) = viewer.report().json()["files"]
        yield viewer


@pytest.fixture(scope="module", params=["ui plain", "ui gzip", "serve plain", "serve gzip"])
def source(request, binary, content, tmp_path_factory):
    server, form = request.param.split()
    with open_source(binary, tmp_path_factory.mktemp("q"), server, content, SCHEMA, form) as source:
        yield source


def ask(source, route, begin, end, **options):
    reply = source.ask(route, {"from": begin, "to": end, **options})
    assert reply.status == 200, reply.body
    return reply.json()["records"]


def id_of(record):
    return next(
        field["features"][0]["values"][0] for field in record["fields"] if field["key"] == "id"
    )


def test_any_record_is_given_in_any_order(source):
    assert source.file["records"] == COUNT
    for begin in (3000, 3010, 0, 2045, 1022, COUNT - 2):
        records = ask(source, "records", begin, begin + 5, brief="true")
        wanted = list(range(begin, min(begin + 5, COUNT)))
        assert [each["record"] for each in records] == wanted
        assert [int(id_of(each)) for each in records] == wanted
    assert ask(source, "records", COUNT, COUNT + 1) == ask(source, "records", 5, 5) == []


def test_a_reply_is_bounded(source):
    assert [each["record"] for each in ask(source, "records", 1, COUNT)] == list(range(1, 1001))


def test_damage_has_its_place_in_the_whole_file(source, content):
    before, damaged, after = ask(source, "records", DAMAGED - 1, DAMAGED + 2)
    assert (int(id_of(before)), int(id_of(after))) == (DAMAGED - 1, DAMAGED + 1)
    offset = 0
    for _ in range(DAMAGED):
        offset += int.from_bytes(content[offset : offset + 8], "little") + 16
    assert f"record {DAMAGED}: the data of the record at offset {offset} " in json.dumps(damaged)


def test_the_records_with_a_fault_are_found_in_both_directions(source):
    assert ask(source, "faults", 0, COUNT, code="damage") == [DAMAGED, NOT_PROTOBUF]
    for code in ("type_mismatch", "float"):
        assert ask(source, "faults", 0, COUNT, code=code, key="a/b") == FLOATS
        assert ask(source, "faults", 8, COUNT - 1, code=code, key="a/b") == []
    assert ask(source, "faults", 0, COUNT, code="type_mismatch", key="id") == []
    rare = {"code": "too_rare", "key": "often", "section": "features"}
    assert ask(source, "faults", 0, COUNT, **rare) == list(MISSING[:1000])
    assert ask(source, "faults", 0, COUNT, **rare, last="true") == list(MISSING[-1000:])
    assert ask(source, "faults", 3000, 3007, **rare) == [3000, 3003, 3006]


@pytest.mark.parametrize(("form", "record"), [("plain", 0), ("plain", 3900), ("gzip", 0)])
def test_only_a_part_of_a_file_is_sent_again(binary, tmp_path, content, form, record):
    with open_source(binary, tmp_path, "serve", content, SCHEMA, form) as source:
        assert int(id_of(ask(source, "records", record, record + 1)[0])) == record
        assert len(source.sent) < len(source.content) * 2 / 3


@pytest.mark.parametrize("server", ["ui", "serve"])
def test_faults_of_ranking_lists(binary, tmp_path, server):
    good, bad = example(x=ints(1)), example(x=strings("a"))
    lists = [ranking_list(good, good), ranking_list(bad, good, bad), good, ranking_list(good)]
    schema = struct("##EXAMPLES##", feature("type: INT value_count { min: 1 max: 1 }"))
    with open_source(binary, tmp_path, server, tfrecord(lists), schema) as source:
        kind = source.file["kind"]
        assert ask(source, "faults", 0, 4, code="damage", kind=kind) == [2]
        for code in ("type_mismatch", "string"):
            key = {"key": "x", "section": "example_features"}
            assert ask(source, "faults", 0, 4, code=code, kind=kind, **key) == [1]


@pytest.mark.parametrize("server", ["ui", "serve"])
@pytest.mark.parametrize("container", [array_record, riegeli])
def test_other_containers(binary, tmp_path, server, container):
    records = [example(id=floats(0) if i == 2000 else ints(i)) for i in range(2500)]
    content = container(records, group=100)
    with open_source(binary, tmp_path, server, content, feature("type: INT", "id")) as source:
        assert [int(id_of(each)) for each in ask(source, "records", 2099, 2101)] == [2099, 2100]
        assert ask(source, "faults", 1500, 2500, code="type_mismatch", key="id") == [2000]


def test_faults_under_a_spec(binary, tmp_path, content):
    spec = tmp_path / "spec.json"
    spec.write_text(
        json.dumps({"features": {"often": {"kind": "FixedLenFeature", "dtype": "int64"}}})
    )
    with Daemon(binary, "--spec", f"spec={spec}") as daemon:
        source = Uploads(daemon, content, {"spec": "spec"})
        assert ask(source, "faults", 3001, 3007, code="missing_feature", key="often") == [
            3003,
            3006,
        ]


def test_records_keep_the_reports_numbers_where_an_index_has_others(binary, tmp_path):
    path = tmp_path / "data"
    frames = [frame(example(id=ints(i))) for i in range(10)]
    path.write_bytes(b"".join(frames))
    run_command(binary, "index", path)
    path.write_bytes(b"".join([*frames[:2], b"\x01" * 3 * len(frames[0]), *frames[5:]]))
    with Viewer(binary, path) as viewer:
        assert viewer.report().json()["files"][0]["records"] == 8
        assert int(id_of(ask(viewer, "records", 3, 4)[0])) == 5
