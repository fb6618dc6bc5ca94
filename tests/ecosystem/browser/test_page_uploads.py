"""Choosing files, and what the page says and keeps when something fails."""

import http.client
import os
import signal
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from support.browser import ENTER, ESCAPE
from support.daemon import Daemon, wait_until
from support.datasets import numbered, write_shards, write_tfds
from support.messages import events
from support.page import KEY_NAMES, PEOPLE, jump, open_record
from support.tfrecord import tfrecord
from support.viewer import Viewer

ALERT = "[role=alert]"
SCHEMA = b'feature { name: "age" type: INT }'
# The page waits 10 s before it probes a silent daemon, and as long again for the probe.
HASTEN = "void ((start) => window.setInterval = (act) => start(act, 100))(setInterval.bind(window))"


def test_several_shards_open_as_one_dataset(page, served, tmp_path):
    shards = sorted(write_shards(tmp_path / "data", 150, 0, 70).iterdir())
    served(*reversed(shards))
    assert page.texts(".facts li") == ["220 Examples", "3 files"]
    open_record(page, 219)
    assert page.texts(".field")[0] == "id int64 219"
    assert "record 69 of train-00002-of-00003" in page.texts(".detail header")[0]


@pytest.mark.parametrize("way", ["served", "viewed", "saved"])
def test_a_lone_shard_says_that_it_is_one_of_several(page, request, way, tmp_path):
    request.getfixturevalue(way)(write_shards(tmp_path / "data", 5, 5, 5) / "train-00001-of-00003")
    assert "3" in page.wait_for(".title .note", "shard")


def test_a_folder_opens_with_a_choice_of_split(page, served, tmp_path):
    folder = write_tfds(tmp_path / "set", test=[3], train=[2, 4])
    served(folder)
    assert page.texts(".title") == ["set 6 Examples 2 files split train"]
    page.click("#split option[value=test]")
    page.expect(".title", ["set 3 Examples split test"])
    page.choose("#folder", write_shards(tmp_path / "plain", 1, 1))
    page.expect(".title", ["plain 2 Examples 2 files"])
    assert page.texts("#split") == []


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"", "bad is empty"), (b"name,age\nada,36\ngrace,45\n", "looks like CSV")],
)
def test_a_wrong_file_gets_plain_words_and_the_report_stays(page, served, write, content, words):
    served(write(PEOPLE))
    page.drop(write(content, "bad"))
    page.wait_for(ALERT, words)
    assert page.texts("h1") == ["data.tfrecord"]


def sparse(path, size):
    """It takes no room, and must be refused before it is sent."""
    os.truncate(path, size)
    return path


@pytest.mark.parametrize(
    ("content", "size", "words"),
    [
        (b"name,age\nada,36\ngrace,45\n", None, "could not be read"),
        (b"", None, "has no Examples to compare with"),
        (tfrecord(events(3)), None, "has no Examples to compare with"),
        (tfrecord(PEOPLE), 100 << 30, "is too large to upload"),
        (tfrecord(PEOPLE), 64 << 30, "is too large to upload"),
    ],
    ids=["CSV", "empty", "events", "too large", "too large with the data"],
)
def test_a_bad_baseline_is_blamed_and_forgotten(page, served, write, content, size, words):
    served(write(PEOPLE))
    page.choose("#baseline", sparse(write(content, "old"), size or len(content)))
    page.expect(f"{ALERT} h2", [f"The baseline old {words}"])
    assert page.texts(".title") == ["data.tfrecord 200 Examples"]
    page.drop(write(PEOPLE[:5], "next"))
    page.expect(".title", ["next 5 Examples"])
    assert page.texts(ALERT) == []


def test_an_upload_shows_its_progress_and_a_cancelled_baseline_is_forgotten(page, served, write):
    def limit(rate):
        unlimited = {"offline": False, "latency": 0, "downloadThroughput": -1}
        page.devtools("Network.emulateNetworkConditions", uploadThroughput=rate, **unlimited)

    served(write(PEOPLE))
    page.devtools("Network.enable")
    limit(2_000_000)
    try:
        page.choose("#baseline", write(tfrecord(PEOPLE) * 2000, "old"))
        page.wait_for(".busy", "Sent ")
        assert 0 < page.evaluate("document.querySelector('progress').value") < 1
        page.click(".busy button")
    finally:
        limit(-1)
    assert (page.texts(".notice"), len(page.texts(KEY_NAMES))) == ([], 5)
    page.drop(write(PEOPLE[:5], "next"))
    page.expect(".title", ["next 5 Examples"])


def test_the_command_after_a_refusal_has_the_baseline_and_the_schema(page, served, write, tmp_path):
    served(write(PEOPLE))
    page.click("#spec option[value=demo]")
    page.wait_for(".facts", "demo")
    page.choose("#baseline", write(PEOPLE, "old one"))
    page.wait_for(".facts", "baseline")
    folder = write_tfds(tmp_path / "set", train=[1])
    sparse(folder / "set-train.tfrecord-00000-of-00001", 100 << 30)
    page.drop(folder)
    page.expect(f"{ALERT} h2", ["set is too large to upload"])
    command = "exampled ui --split train --schema demo --baseline 'old one' set"
    assert page.texts(f"{ALERT} pre") == [command]


def test_a_schema_that_is_no_longer_served_is_blamed(page, served, binary, write):
    def configure(name):
        return write(b'{"specs": {"%s": "schema.pbtxt"}}' % name, "config.json")

    write(SCHEMA, "schema.pbtxt")
    with Daemon(binary, "--config", configure(b"before")) as daemon:
        served(write(PEOPLE), on=daemon)
        page.click("#spec option[value=before]")
        page.wait_for(".facts", "schema before")
        configure(b"after")
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: daemon.get("/v1/specs").json()["specs"] == ["after"], "the reload")
        page.drop(write(PEOPLE[:5], "next"))
        page.expect(f"{ALERT} h2", ["The daemon no longer serves before"])
        assert page.texts(".title") == ["next 5 Examples"]
        assert page.evaluate("[...spec.options].map((each) => each.value)") == ["", "after"]


@contextmanager
def proxy_to(daemon):
    """It adds a prefix, and answers the path `failing` itself, with `status`.

    Every other reply goes through `edit`.
    """
    proxy = SimpleNamespace(failing="never", status=502, edit=bytes)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.removeprefix("/prefix")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, kind, content = proxy.status, "text/html", b"<h1>The proxy's own page</h1>"
            if path.partition("?")[0] != proxy.failing:
                upstream = http.client.HTTPConnection(daemon.address)
                upstream.request(self.command, path, body or None, dict(self.headers))
                reply = upstream.getresponse()
                status, kind, content = reply.status, reply.headers["Content-Type"], reply.read()
                upstream.close()
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(proxy.edit(content))

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(64)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        proxy.url = f"http://127.0.0.1:{server.server_port}/prefix"
        try:
            yield proxy
        finally:
            server.shutdown()


@pytest.mark.parametrize("status", [502, 504])
def test_a_proxy_that_fails_is_blamed_and_trying_again_works(page, served, daemon, write, status):
    with proxy_to(daemon) as proxy:
        proxy.failing, proxy.status = "/ui/report", status
        served(write(map(numbered, range(300))), on=proxy)
        assert f"A proxy failed It answered {status}" in page.texts(ALERT)[0]
        proxy.failing = "never"
        page.press(ENTER)  # Try again has the focus.
        page.wait_for(".facts", "300 Examples")

        proxy.failing = "/ui/records"
        page.click("#tab-records")
        jump(page, 250)
        page.wait_for(ALERT, "A proxy failed")
        proxy.failing = "never"
        page.click(f"{ALERT} .primary")
        page.expect(".field", ["id int64 250", "name string record 250"])


def test_a_scan_shows_its_progress_and_then_the_report(page, binary, write):
    data, old = write(PEOPLE), write([numbered(1)] * 3, "old")
    size = old.stat().st_size
    with Viewer(binary, "--baseline", old, data) as viewer, proxy_to(viewer) as proxy:
        viewer.report()
        # The proxy hides that the scan has ended, so the page stays at its last figures.
        proxy.edit = lambda content: content.replace(b'"done"', b'"scanning"')
        page.open(proxy.url + viewer.path)
        page.expect(
            ".busy", [f"Reading the baseline {old} 3 records, {size} bytes of {size} bytes"]
        )
        assert page.evaluate("document.querySelector('progress').position") == 1
        proxy.edit = bytes
        page.wait_for(".facts", "200 Examples")
        assert page.texts(".notice") == []


def test_a_file_that_changed_is_named_and_not_tried_again(page, live, write):
    data = write(map(numbered, range(300)))
    live(data)
    write(map(numbered, range(400)))
    os.utime(data, (0, 1000))
    page.click("#tab-records")
    jump(page, 250)
    assert "data.tfrecord" in page.wait_for(ALERT, "A file has changed")
    assert page.texts(f"{ALERT} button") == ["Dismiss"]


def test_a_daemon_that_hangs_or_stops_is_blamed(page, binary, write):
    with Daemon(binary) as daemon:
        page.open(f"{daemon.url}/ui")
        page.wait_for(".welcome")
        page.evaluate("window.slowly = setInterval")
        page.evaluate(HASTEN)
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            page.drop(write(PEOPLE))
            page.wait_for(ALERT, "The daemon does not answer")
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        page.evaluate("void (window.setInterval = slowly)")
        page.click(f"{ALERT} .primary")
        page.wait_for(".facts", "200 Examples")
    page.drop(write(PEOPLE))
    page.wait_for(ALERT, "may have stopped")


def test_the_token_is_asked_for_in_plain_words(page, binary, write):
    with Daemon(binary, "--token-file", write(b"sesame\n", "token")) as guarded:
        page.open(f"{guarded.url}/ui/")
        page.wait_for("dialog", "needs a token")
        page.press(ESCAPE)
        words = "The daemon needs a token Whoever runs it can give you one. Enter the token"
        assert page.texts(ALERT) == [words]
        page.click(f"{ALERT} .primary")
        page.press("wrong" + ENTER)
        page.wait_for("dialog", "refused")
        page.press("sesame " + ENTER)
        page.wait_for(".welcome")
        page.choose("#files", write(PEOPLE))
        page.wait_for(".facts", "200 Examples")
