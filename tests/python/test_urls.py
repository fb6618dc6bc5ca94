"""URLs, through fsspec and a web server on loopback."""

import gzip
import pickle
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import pytest

import exampled
from exampled._remote import _retry
from support.daemon import free_port
from support.datasets import SPEC, ids, numbered, run_python
from support.tfrecord import tfrecord

COUNT = 3000
FILE = tfrecord(map(numbered, range(COUNT)))


class Handler(BaseHTTPRequestHandler):
    """Serves FILE at /data. /stall makes it silent, and /fail makes it answer 500."""

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        server, body, status = self.server, FILE, 200
        server.requests.append(self.headers)
        if self.path in ("/stall", "/fail"):
            server.mode = self.path
        elif server.mode == "/stall":
            server.has_ended.wait()
            return
        elif server.mode == "/fail" or self.path != "/data":
            body, status = b"", 500 if server.mode == "/fail" else 404
        elif self.headers["Range"] and server.mode != "whole":
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            body, status = FILE[first : last + 1], 206
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """A reader that has ended drops its connections."""


@pytest.fixture
def server():
    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.mode, server.has_ended = [], None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/data"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.has_ended.set()
        server.shutdown()


@pytest.mark.parametrize("mode", ["ranges", "whole"])
def test_a_file_on_the_web(server, mode):
    server.mode = mode
    data = exampled.open(server.url, storage_options={"headers": {"X-Key": "k"}})
    assert ids(data.batches(100)) == [*range(COUNT)]
    assert sorted(ids(data.batches(1000, shuffle=True))) == [*range(COUNT)]
    assert ids([pickle.loads(pickle.dumps(data))[[2999, 5]]]) == [2999, 5]
    assert len(server.requests) < 100
    assert {headers["X-Key"] for headers in server.requests} == {"k"}


@pytest.mark.parametrize("name", ["set", "set/", "set/*/part-*", "set/a/part@1.gz"])
def test_folders_and_compressed_files_in_another_store(name):
    path = "set/a/part-00000-of-00001.gz"
    fsspec.filesystem("memory").pipe({path: gzip.compress(FILE), "set/_SUCCESS": b""})
    data = exampled.open(f"memory://{name}", SPEC)
    assert data.files == [f"memory://{path}"]
    assert ids(data.batches(1000)) == [*range(COUNT)]
    assert exampled.inspect(f"memory://{name}")["records"] == COUNT


def test_failures_of_the_store_name_the_url_and_the_cause(server, monkeypatch):
    data = exampled.open(server.url, SPEC)
    assert len(data) == COUNT
    for url, words in [
        (f"{server.url}-other", "data-other.*No such file"),
        (f"http://127.0.0.1:{free_port()}/data", "data.*Cannot connect"),
        ("nothing://a", "nothing://a.*not known"),
    ]:
        with pytest.raises(exampled.Error, match=words):
            exampled.open(url, SPEC)
    server.mode = "/fail"
    monkeypatch.setattr(_retry, "_FIRST_PAUSE_SECONDS", 0.001)
    with pytest.raises(exampled.Error, match=f"{server.url}.*500"):
        list(data.batches(100))
    monkeypatch.setitem(sys.modules, "fsspec.core", None)
    monkeypatch.delitem(sys.modules, "exampled._remote._connect")
    with pytest.raises(exampled.Error, match=r"exampled\[fsspec\]"):
        exampled.open(server.url, SPEC)


@pytest.mark.parametrize("threads", [0, 2])
def test_a_silent_server_holds_up_neither_ctrl_c_nor_the_exit(server, threads):
    program = f"""
        import fsspec
        data = exampled.open(sys.argv[1], SPEC)
        len(data)
        fsspec.filesystem("http").cat(sys.argv[1].replace("data", "stall"))
        dropped, live = iter(data.batches(8)), iter(data.batches(8))
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            del dropped
            list(data.batches(8, threads={threads}))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(program, server.url) == "interrupted"


def test_exit_while_threads_fetch(server):
    program = """
        data = exampled.open([sys.argv[1]] * 20, SPEC)
        passes = [iter(data.batches(4, shuffle=True, threads=3)) for _ in range(3)]
        next(passes[0])
    """
    assert run_python(program, server.url) == ""


@pytest.mark.skipif(
    bool(re.search("lib[at]san", Path("/proc/self/maps").read_text())),
    reason="ThreadSanitizer cannot follow a thread that starts after such a fork, and "
    "AddressSanitizer's allocator stays locked in the child if a thread was in it",
)
def test_a_child_of_fork_makes_connections_of_its_own(server):
    program = """
        data = exampled.open(sys.argv[1], SPEC)
        batches = iter(data.batches(8))
        next(batches)
        if (child := os.fork()) == 0:
            print(data[2500]["id"], flush=True)
            os._exit(0)
        print(os.waitpid(child, 0)[1], len(ids(batches)))
    """
    assert run_python(program, server.url).split() == ["2500", "0", str(COUNT - 8)]
