"""exampled.open on a real S3 server, through fsspec and s3fs."""

import gzip
import itertools
import os
import pickle
import sys
from contextlib import contextmanager

import fsspec
import pyarrow as pa
import pytest

import exampled
from exampled._remote import _retry
from support import COMPILED_PACKAGE, web
from support.command import run_command
from support.datasets import SPEC, ids, numbered, write_shards
from support.manual import blocks_for
from support.tfrecord import tfrecord

SHARDS, COUNT = 4, 40_000


@pytest.fixture(scope="module")
def local(tmp_path_factory, binary):
    folder = write_shards(tmp_path_factory.mktemp("s3"), *[COUNT // SHARDS] * SHARDS)
    run_command(binary, "index", folder)
    return folder


@pytest.fixture(scope="module")
def options(s3, local):
    """Fills the bucket, and gives the storage_options that reach it."""
    for path in local.iterdir():
        s3.put(f"sets/indexed/{path.name}", path.read_bytes())
        if path.suffix != ".index":
            s3.put(f"sets/bare/day=1/{path.name}", path.read_bytes())
            s3.put(f"sets/packed/{path.name}.gz", gzip.compress(path.read_bytes(), 1))
    s3.put("sets/bare/_SUCCESS", b"not records")
    s3.put("sets/bare/day=1/", b"")  # The marker that a console makes for a folder.
    return {"endpoint_url": s3.url, "key": s3.access_key, "secret": s3.secret_key}


@pytest.fixture
def remote(options):
    return lambda name: exampled.open(f"s3://sets/{name}", SPEC, storage_options=options)


@pytest.fixture
def put(options):
    """It signs its requests, as it must to replace an object."""
    return fsspec.filesystem("s3", **options).pipe


@contextmanager
def requests_to(s3):
    before, made = len(s3.requests("sets")), []
    yield made
    made += s3.requests("sets")[before:]


@pytest.mark.parametrize(
    "name", ["indexed", "indexed/train-*", "indexed/train@4", "bare/", "bare/**/train*", "packed"]
)
def test_folders_patterns_and_shards(remote, name):
    data = remote(name)
    assert len(data.files) == SHARDS
    assert all(file.startswith("s3://sets/") for file in data.files)
    assert ids(data.batches(512)) == [*range(COUNT)]
    assert pa.table(data)["id"].to_pylist() == [*range(COUNT)]


def test_the_order_and_the_state_are_those_of_local_files(remote, local):
    options = {"shuffle": True, "seed": 3, "rank": 1, "world_size": 2}
    here = exampled.open(local, SPEC).batches(100, **options)
    there = pickle.loads(pickle.dumps(remote("indexed"))).batches(100, **options)
    batches = iter(here)
    next(batches)
    there.load_state_dict(here.state_dict())
    assert ids(there) == ids(batches)


def test_an_index_spares_reading_the_records(remote, s3):
    with requests_to(s3) as opening:
        data = remote("indexed")
        assert len(data) == COUNT
    reads = [line for line in opening if line.startswith("GET /sets/indexed/")]
    assert len(reads) == 1 + SHARDS  # The first file's head, and each index.
    with requests_to(s3) as reading:
        assert data[12_345]["id"] == 12_345
    assert reading == ["GET /sets/indexed/train-00001-of-00004"]


@pytest.mark.parametrize("name", ["indexed", "packed"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_an_epoch_is_read_in_large_ranges(remote, s3, name, shuffle):
    loader = remote(name).batches(128, shuffle=shuffle)
    assert len(loader) == 313
    with requests_to(s3) as made:
        assert sorted(ids(loader)) == [*range(COUNT)]
    assert SHARDS <= len(made) <= 3 * SHARDS


def test_what_is_stale_cut_or_missing_is_named(remote, s3, local, options):
    first, second = (local / f"train-0000{shard}-of-00004" for shard in (0, 1))
    s3.put("sets/stale/a", second.read_bytes())
    s3.put("sets/stale/a.index", first.with_suffix(".index").read_bytes())
    with pytest.raises(exampled.Error, match=r"stale/a\.index.*does not fit"):
        len(remote("stale"))

    s3.put("sets/cut", first.read_bytes())
    data = remote("cut")
    assert len(data) == COUNT // SHARDS
    fsspec.filesystem("s3", **options).pipe("sets/cut", first.read_bytes()[:1000])
    for read in (lambda: data[-1]), (lambda: list(data.batches(100))):
        with pytest.raises(exampled.Error, match="s3://sets/cut"):
            read()

    for name in "nothing", "indexed/test-*", "indexed/train@5":
        with pytest.raises(exampled.Error, match="s3://sets/"):
            remote(name)


@pytest.mark.usefixtures("options")
def test_keys_and_endpoint_from_the_environment(s3, monkeypatch):
    for name, value in s3.environment().items():
        monkeypatch.setenv(name, value)
    assert exampled.inspect("s3://sets/packed")["records"] == COUNT


@pytest.mark.parametrize("name", ["marked/day1/", "marked/day1", "marked", "marked/day*/a"])
def test_an_empty_object_does_not_hide_the_folder_of_its_name(remote, put, name):
    put("sets/marked/day1", b"")
    put("sets/marked/day1/a", tfrecord(map(numbered, range(30))))
    assert remote(name).files == ["s3://sets/marked/day1/a"]


def test_a_file_and_a_folder_of_one_name_are_both_read(remote, s3):
    s3.put("sets/twins/a", tfrecord([numbered(0)]))
    s3.put("sets/twins/a/b", tfrecord([numbered(1)]))
    found = [ids(remote(name).batches(2)) for name in ("twins", "twins/a", "twins/a/")]
    assert found == [[0, 1], [0], [1]]


@pytest.mark.parametrize("name", ["replaced", "replaced/a"])
def test_a_replacement_of_the_same_size_is_an_error(remote, put, name):
    put("sets/replaced/a", tfrecord(map(numbered, range(10, 20))))
    data = remote(name)
    assert data[3]["id"] == 13
    put("sets/replaced/a", tfrecord(map(numbered, range(20, 30))))
    for read in (lambda: data[3]), (lambda: list(data.batches(4))):
        with pytest.raises(exampled.DataError, match="replaced/a: the file has been changed"):
            read()
    assert remote(name)[3]["id"] == 23


def test_a_chained_url(options, s3, tmp_path):
    chained = {"s3": options, "simplecache": {"cache_storage": str(tmp_path)}}
    data = exampled.open("simplecache::s3://sets/indexed/train@4", SPEC, storage_options=chained)
    assert ids(data.batches(512)) == [*range(COUNT)]
    with requests_to(s3) as made:
        assert ids(data.batches(512)) == [*range(COUNT)]
    assert made == []


@pytest.fixture
def server(tmp_path, monkeypatch):
    """An S3 server that can fail, and whose buckets are folders."""
    monkeypatch.setattr(_retry, "_FIRST_PAUSE_SECONDS", 0.001)
    with web.serve(tmp_path) as server:
        yield server


@pytest.mark.parametrize("form", ["folder", "pattern", "shards", "list"])
def test_indexed_shards_take_a_request_each_and_all_at_once(server, binary, form):
    folder = write_shards(server.root / "b", *[2] * 40)
    names = {
        "folder": "s3://b",
        "pattern": "s3://b/train-*",
        "shards": "s3://b/train@40",
        "list": [f"s3://b/{path.name}" for path in sorted(folder.iterdir())],
    }
    run_command(binary, "index", folder)
    server.hold(r"GET .*\.index$", 40)
    assert len(exampled.open(names[form], SPEC, storage_options=server.s3_options())) == 80
    assert len(server.requests) <= 40 + 6


def test_a_few_files_of_a_large_folder_do_not_list_all_of_it(server):
    folder = write_shards(server.root / "b", *[1] * 16)
    for number in range(4000):
        (folder / f"other-{number}").touch()
    assert len(exampled.open("s3://b/train@16", SPEC, storage_options=server.s3_options())) == 16
    assert sum("&prefix=&" in line for line in server.requests) == 2


@pytest.mark.parametrize("fault", [429, 500, 503, "reset", "cut"])
def test_passing_failures_are_retried_and_lasting_ones_are_not(server, fault):
    write_shards(server.root / "b", 50)
    server.faults = itertools.cycle([fault, None])
    data = exampled.open("s3://b/train@1", SPEC, storage_options=server.s3_options())
    assert ids(data.batches(8)) == [*range(50)]
    assert len(data) == 50
    server.requests.clear()
    server.faults = itertools.repeat(403)
    with pytest.raises(exampled.Error, match=r"train-00000-of-00001.*Forbidden"):
        data[0]
    assert len(server.requests) == 1


def test_the_wheels_command_indexes_a_bucket(s3, local):
    for path in local.glob("*[0-9]"):
        s3.put(f"command/train/{path.name}", path.read_bytes())
    environment = os.environ | s3.environment() | {"PYTHONPATH": str(COMPILED_PACKAGE)}
    [block] = blocks_for("docs/reference/files.md", "test_the_wheels_command_indexes_a_bucket")
    words = block.code.replace("s3://bucket/", "s3://command/").split()
    run_command(sys.executable, "-m", *words, env=environment)
    store = fsspec.filesystem("s3", endpoint_url=s3.url, key=s3.access_key, secret=s3.secret_key)
    written = {path.rpartition("/")[2]: data for path, data in store.cat("command/train/*").items()}
    assert written == {path.name: path.read_bytes() for path in local.iterdir()}
