"""`exampled ui` as a server. tests/http/test_page_queries.py has its records and faults."""

import gzip
import json
import os
import re
import signal
import stat
from pathlib import Path

import pytest

from support.daemon import wait_until
from support.records import example, ints
from support.tfrecord import tfrecord
from support.viewer import Viewer

FIRST = {"from": 0, "to": 1}


@pytest.fixture
def data():
    path = Path("data")
    path.write_bytes(tfrecord(example(id=ints(i)) for i in range(5)))
    return path


def test_only_the_holder_of_the_token_is_answered(binary, data):
    with Viewer(binary, data) as viewer, Viewer(binary, data) as other:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/ui", viewer.page)
        assert viewer.report().json()["files"][0]["records"] == 5
        for route in ("", "/main.js", "/source", "/report", "/records?to=1"):
            assert viewer.get(viewer.path + route).status == 200
            assert viewer.get(other.path + route).status == 403
            assert viewer.get("/ui" + route).status in (403, 404)
        assert viewer.get(viewer.path, {"Host": "news.example"}).status == 403
        assert viewer.get(viewer.path).headers["Referrer-Policy"] == "no-referrer"
        assert viewer.get(viewer.path + "/").headers["Location"] == "../ui"


def test_it_has_only_its_own_routes_and_files(binary, data):
    with Viewer(binary, data) as viewer:
        for prefix in ("", viewer.path.removesuffix("/ui")):
            for route in ("/", "/healthz", "/metrics", "/v1/specs", "/v2", "/openapi.json"):
                assert viewer.get(prefix + route).status == 404
            assert viewer.post(prefix + "/v1/inspect", b"").status == 404
        assert viewer.post(viewer.path + "/report", b"").status == 405
        for file in (1, "data"):
            assert viewer.ask("records", FIRST | {"file": file}).status == 400


def test_the_daemons_variables_do_not_apply(binary, data):
    env = {"EXAMPLED_LISTEN": "unix:socket", "EXAMPLED_CONFIG": "no.json", "EXAMPLED_TOKEN": "a"}
    with Viewer(binary, data, env=env) as viewer:
        assert viewer.report().status == 200


def test_the_browser_gets_the_address_from_a_private_file(binary, data, tmp_path):
    opener, given = tmp_path / "xdg-open", tmp_path / "given"
    opener.write_text(f'#!/bin/sh\necho "$@" > {given}.part && mv {given}.part {given}\n')
    opener.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    with (
        Viewer(binary, data, env=env),
        Viewer(binary, data, "--no-browser", env=env | {"DISPLAY": ":9"}),
    ):
        pass
    assert not given.exists()
    with Viewer(binary, data, env=env | {"DISPLAY": ":9"}) as viewer:
        wait_until(given.exists, "the browser to start")
        redirect = Path(given.read_text().strip())
        assert stat.S_IMODE(redirect.stat().st_mode) == 0o600
        assert f'url={viewer.page}"' in redirect.read_text()
    assert not redirect.exists()


def test_it_serves_without_a_browser(binary, data, tmp_path):
    with Viewer(binary, data, env={"PATH": str(tmp_path), "DISPLAY": ":9"}) as viewer:
        assert viewer.report().status == 200
    assert "no browser was opened" in viewer.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_it(binary, data, number):
    former = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    with Viewer(binary, data) as viewer:
        signal.signal(signal.SIGHUP, former)
        viewer.process.send_signal(number)
        wait_until(lambda: viewer.process.poll() is not None, "the command to end")


def test_the_status_has_the_names_and_their_warnings(binary, data):
    shard = data.rename("data-00000-of-00002")
    with Viewer(binary, shard) as viewer:
        status = viewer.ask("source").json()
    assert status["source"]["names"] == [shard.name]
    assert "1 of 2 shards" in status["warnings"][0]


def test_a_split_is_chosen(binary, data):
    Path("toy").mkdir()
    splits = [{"name": name, "shardLengths": ["5"]} for name in ("test", "train")]
    Path("toy/dataset_info.json").write_text(json.dumps({"name": "toy", "splits": splits}))
    shard = data.rename("toy/toy-test.tfrecord-00000-of-00001")
    with Viewer(binary, "--split", "test", "toy") as viewer:
        assert [file["name"] for file in viewer.report().json()["files"]] == [str(shard)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_slice_has_only_its_records(binary, data, pack):
    data.write_bytes(pack(data.read_bytes()))
    with Viewer(binary, "--split", "[3:]+[1:2]", data) as viewer:
        files = viewer.report().json()["files"]
        assert [(file["first"], file["records"]) for file in files] == [(3, 2), (1, 1)]
        for file, wanted in enumerate(([3, 4], [1])):
            records = viewer.ask("records", {"file": file, "to": 9}).json()["records"]
            assert [each["record"] for each in records] == wanted
    with Viewer(binary, "--split", "[:0]", data) as viewer:
        assert viewer.report().json()["files"] == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda path: path.write_bytes(tfrecord([example(id=ints(9))] * 6)), "has changed"),
        (lambda path: path.write_bytes(b""), "has changed"),
        (Path.unlink, "has been moved or removed"),
    ],
)
def test_a_file_that_changes_is_named(binary, data, change, words):
    with Viewer(binary, data) as viewer:
        assert viewer.report().status == viewer.ask("records", FIRST).status == 200
        change(data)
        for reply in (viewer.ask("records", FIRST), viewer.report()):
            assert reply.headers["Exampled-Input"] == "changed"
            assert f'"data" {words}' in reply.error["message"]


def test_a_bad_baseline_is_blamed_and_the_records_stay(binary, data):
    Path("old").write_bytes(b"PAR1" + bytes(600))
    with Viewer(binary, data, "--baseline", "old") as viewer:
        reply = viewer.report()
        assert (reply.headers["Exampled-Input"], reply.error["file"]) == ("baseline", "old")
        assert len(viewer.ask("records", FIRST).json()["records"]) == 1


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["nothing"], 1, '"nothing"'),
        (["-"], 2, "can be read only once"),
        (["data", "--schema", "nothing"], 2, '"nothing"'),
        (["data", "--baseline", "nothing"], 1, "--baseline: "),
        (["data", "--environment", "A"], 2, "--environment needs --schema"),
    ],
)
def test_bad_inputs_fail_before_it_listens(exampled, data, arguments, status, words):
    outcome = exampled("ui", *arguments, status=status, input=b"")
    assert outcome.stdout == b""
    assert words in outcome.stderr
