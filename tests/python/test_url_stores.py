"""What reading URLs costs, and what happens when a store fails or a file is replaced."""

import gzip
import itertools
import os
import random
import zipfile
from urllib.error import HTTPError

import fsspec
import pytest
from fsspec.spec import AbstractBufferedFile

import exampled
from exampled._remote import _retry, _web
from support.command import run_command
from support.datasets import SPEC, ids, numbered, run_python, write_shards
from support.records import example, ints, strings
from support.tfrecord import tfrecord
from support.web import serve

MIB = 2**20


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(_retry, "_FIRST_PAUSE_SECONDS", 0.001)
    with serve(tmp_path) as server:
        yield server


@pytest.fixture(scope="module")
def large():
    """64 records of 64 KiB, which do not compress."""
    noise = random.Random(0).randbytes(MIB // 16)
    return tfrecord(example(id=ints(number), name=strings(noise)) for number in range(64))


def replace(path, data):
    path.with_name("draft").write_bytes(data)
    os.replace(path.with_name("draft"), path)


@pytest.mark.parametrize("step", ["HEAD .*-00008$", r"HEAD .*\.index$", r"GET .*\.index$"])
@pytest.mark.parametrize("form", ["shards", "list", "pattern"])
def test_shards_are_found_and_counted_in_parallel(server, binary, form, step):
    folder = write_shards(server.root / "d", *[2] * 8)
    run_command(binary, "index", folder)
    names = {
        "shards": f"{server.url}/d/train@8",
        "list": [f"{server.url}/d/train-0000{shard}-of-00008" for shard in range(8)],
        "pattern": f"{server.url}/d/train-*",
    }
    server.hold(step, 8)
    assert len(exampled.open(names[form], SPEC)) == 16


def test_each_level_of_folders_is_listed_in_parallel(server):
    for month, day in itertools.product("123", "123"):
        (server.root / "d" / month / day).mkdir(parents=True)
        write_shards(server.root / "d" / month / day, 1)
    for name in "d/", "d/*/*/train*", "d/**/train*":
        server.hold(r"GET /d/\d/\d/$", 9)
        assert len(exampled.open(f"{server.url}/{name}", SPEC).files) == 9


def test_reading_in_order_fetches_the_next_files_ahead(server):
    write_shards(server.root, *[20] * 12)
    data = exampled.open(f"{server.url}/train@12", SPEC)
    server.hold("GET .*-0000[6-9]-", 4)
    assert ids(data.batches(7)) == [*range(240)]


def test_a_state_reads_only_checksums_and_in_parallel(server, binary):
    folder = write_shards(server.root / "d", *[100] * 8)
    run_command(binary, "index", folder)
    loader = exampled.open(f"{server.url}/d/train@8", SPEC).batches(4)
    len(loader)
    before = server.bytes_sent
    server.hold("GET", 8)
    assert loader.state_dict() == exampled.open(folder, SPEC).batches(4).state_dict()
    assert server.bytes_sent - before <= 8 * 3 * 4


def test_shards_of_a_bucket_that_refuses_what_it_lacks(server):
    write_shards(server.root, 2, 3)
    server.missing_status = 403
    assert len(exampled.open(f"{server.url}/train@2", SPEC)) == 5
    with pytest.raises(exampled.Error, match=r"train-00000-of-00003.*403"):
        exampled.open(f"{server.url}/train@3", SPEC)


@pytest.mark.parametrize("on_error", ["fail", "skip"])
@pytest.mark.parametrize("count", [10, 9, 11])
@pytest.mark.parametrize("store", ["web", "local"])
def test_a_replaced_file_is_an_error(server, store, count, on_error):
    path = server.root / "a"
    path.write_bytes(tfrecord(map(numbered, range(10, 20))))
    url = f"{server.url}/a" if store == "web" else f"file://{path}"
    data = exampled.open(url, SPEC, on_error=on_error)
    assert data[3]["id"] == 13
    replace(path, tfrecord(map(numbered, range(20, 20 + count))))
    os.utime(path, (1, 1))
    for read in (lambda: data[[3, 9]]), (lambda: list(data.batches(4))):
        with pytest.raises(exampled.DataError, match="changed since it was opened") as raised:
            read()
        assert raised.value.path == url
    assert exampled.open(url, SPEC)[3]["id"] == 23


def test_a_read_is_one_request(server):
    data = exampled.open(f"{server.url}/{write_shards(server.root / 'd', 9).name}/train@1", SPEC)
    len(data)
    server.requests.clear()
    assert data[4]["id"] == 4
    assert server.requests == ["GET /d/train-00000-of-00001"]


@pytest.mark.parametrize("fault", [429, 500, 503, "reset", "cut", "silence"])
def test_passing_failures_are_retried(server, monkeypatch, fault):
    write_shards(server.root, 50)
    monkeypatch.setattr(_web, "TIMEOUT_SECONDS", 0.3 if fault == "silence" else 20)
    server.faults = iter([fault]) if fault == "silence" else itertools.cycle([fault, fault, None])
    assert ids(exampled.open(f"{server.url}/train@1", SPEC).batches(8)) == [*range(50)]


@pytest.mark.parametrize(("status", "attempts"), [(503, 7), (401, 1), (404, 1), (501, 1)])
def test_lasting_failures_give_their_cause(server, status, attempts):
    write_shards(server.root, 50)
    data = exampled.open(f"{server.url}/train@1", SPEC)
    len(data)
    server.requests.clear()
    server.faults = itertools.repeat(status)
    with pytest.raises(exampled.Error, match=f"train-00000-of-00001.*{status}"):
        data[0]
    assert len(server.requests) == attempts


def test_pauses_double_and_follow_retry_after_within_bounds():
    def busy(**headers):
        return HTTPError("", 429, "", headers, None)

    pauses = [_retry.pause_after(busy(), attempts, 0, True) for attempts in range(1, 8)]
    assert all(0.05 * 2**number <= pauses[number] <= 0.1 * 2**number for number in range(6))
    assert pauses[6] is None
    for asked, pause in ("3", 3), ("86400", 20):
        assert _retry.pause_after(busy(**{"Retry-After": asked}), 1, 0, True) == pause
    assert _retry.pause_after(TimeoutError(), 3, 40, True) is None
    assert _retry.pause_after(ConnectionRefusedError(), 1, 0, has_answered=False) is None
    assert _retry.pause_after(ConnectionRefusedError(), 1, 0, has_answered=True)


def test_a_server_that_ignores_range_sends_a_file_once(server, large):
    (server.root / "a").write_bytes(large)
    server.ignores_range = True
    data = exampled.open(f"{server.url}/a", SPEC)
    assert ids([data[::2], *data.batches(8)]) == [*range(0, 64, 2), *range(64)]
    assert server.bytes_sent == len(large)


def test_a_store_that_reads_ahead_is_asked_for_exact_ranges(large):
    fetched = []

    class File(AbstractBufferedFile):
        def _fetch_range(self, start, end):
            fetched.append(len(large[start:end]))
            return large[start:end]

    class Buffered(fsspec.AbstractFileSystem):
        protocol, cachable = "buffered", False

        def ls(self, path, detail=True, **_):
            return [{"name": "a", "type": "file", "size": len(large)}] if path in "a" else []

        def _open(self, path, mode="rb", **_):
            return File(self, path, mode)

    fsspec.register_implementation("buffered", Buffered, clobber=True)
    data = exampled.open("buffered://a", SPEC)
    len(data)
    fetched.clear()
    assert ids([data[::2]]) == [*range(0, 64, 2)]
    assert sum(fetched) == len(large) // 2


@pytest.mark.parametrize(
    ("call", "answers"),
    [
        ("exampled.open(urls, SPEC)", 0),
        ("len(exampled.open(urls, SPEC))", 16),
        ("exampled.inspect(urls)", 4),
    ],
)
def test_ctrl_c_stops_threads_that_wait_for_a_silent_server(server, call, answers):
    write_shards(server.root, *[1] * 4)
    server.faults = itertools.chain([None] * answers, itertools.repeat("silence"))
    program = f"""
        import aiohttp, fsspec
        urls = [f"{{sys.argv[1]}}/train-0000{{shard}}-of-00004" for shard in range(4)]
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(program, server.url) == "interrupted"


@pytest.mark.parametrize("cache", ["simplecache", "filecache"])
def test_a_cache_fetches_a_file_once_and_only_to_read_it(server, tmp_path_factory, large, cache):
    for shard in range(2):
        (server.root / f"t-0000{shard}-of-00002").write_bytes(gzip.compress(large, 1))
    size = (server.root / "t-00000-of-00002").stat().st_size
    options = {cache: {"cache_storage": str(tmp_path_factory.mktemp("cache"))}}
    data = exampled.open(f"{cache}::{server.url}/t@2", SPEC, storage_options=options)
    assert data.files[1] == f"{cache}::{server.url}/t-00001-of-00002"
    assert server.bytes_sent <= 1024
    assert ids(data.batches(8)) == [*range(64)] * 2
    fetched = server.bytes_sent
    again = exampled.open(data.files, SPEC, storage_options=options)
    assert ids(again.batches(8)) == [*range(64)] * 2
    assert server.bytes_sent == fetched
    assert cache != "simplecache" or fetched <= 2 * size + 1024


def test_a_file_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("d/a", tfrecord(map(numbered, range(5))))
    assert ids([exampled.open(f"zip://d/a::file://{tmp_path}/a.zip", SPEC)[::-2]]) == [4, 2, 0]
    with pytest.raises(exampled.Error, match="a folder in an archive"):
        exampled.open(f"zip://d::file://{tmp_path}/a.zip", SPEC)
