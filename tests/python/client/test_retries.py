"""How the Python client treats servers that fail, played by mocks."""

import io
import json
import math
import re
import socket
import ssl
import threading
import time
import warnings
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import exampled
from exampled import _transport
from support.client import JSON, PROTOBUF
from support.daemon import free_port
from support.process import make_certificate
from support.wire import delimited, varint_field

RECORDS = [b"one", b"two"]
CUT_REPLIES = ["cut_reply", "cut_before_length", "cut_before_type", "end_by_closing"]
OVERLOADED = json.dumps({"error": {"code": "overloaded", "message": "busy"}}).encode()


class Handler(BaseHTTPRequestHandler):
    """Answers each request with the next method of the server's script, and then with `succeed`."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(
            SimpleNamespace(path=self.path, body=body, peer=self.client_address)
        )
        getattr(self, next(self.server.script, "succeed"))()

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for header in {
            "Content-Length": len(body),
            "Content-Type": PROTOBUF,
            **dict(headers),
        }.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def succeed(self):
        self.reply(200, varint_field(1, len(RECORDS)))

    def overloaded(self):
        self.reply(503, OVERLOADED)

    def retry_after_3(self):
        self.reply(503, OVERLOADED, {"Retry-After": 3})

    def bad_gateway(self):
        self.reply(502, b"<html>")

    def not_exampled(self):
        self.reply(404, b"<html>")

    def hang_up(self):
        self.close_connection = True

    def cut_reply(self):
        self.reply(200, varint_field(1, 1), {"Content-Length": 100})
        self.hang_up()

    def cut_before_length(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\n" % PROTOBUF.encode())
        self.hang_up()

    def cut_before_type(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n")
        self.hang_up()

    def end_by_closing(self):
        self.cut_before_length()
        self.wfile.write(b"\r\n" + varint_field(1, 1))

    def succeed_in_chunks(self):
        self.send_response(200)
        self.send_header("Content-Type", PROTOBUF)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"2\r\n%s\r\n0\r\n\r\n" % varint_field(1, len(RECORDS)))

    def page(self):
        self.reply(200, b"<html>", {"Content-Type": "text/html"})

    def nothing(self):
        self.reply(200, b"", {"Content-Type": ""})

    def other_json(self):
        self.reply(200, b'{"status":"ok"}', {"Content-Type": JSON})

    def cut_long_reply(self):
        self.reply(200, bytes(5 << 20), {"Content-Length": 6 << 20})
        self.hang_up()

    def succeed_and_hang_up(self):
        self.succeed()
        self.connection.shutdown(socket.SHUT_RDWR)
        self.server.has_hung_up.set()
        self.hang_up()

    def stall(self):
        self.rfile.read()  # Until the client gives up.
        self.hang_up()

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    def start(*script):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.script, server.requests = iter(script), []
        server.has_hung_up = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    clock = SimpleNamespace(sleep=taken.append, monotonic=time.monotonic)
    monkeypatch.setattr(_transport, "time", clock)
    return taken


def test_a_connection_is_kept_alive(mock):
    server = mock()
    with exampled.Client(f"{server.url}/behind/proxy/") as client:
        for _ in range(3):
            client.parse(RECORDS, "demo")
    assert len({request.peer for request in server.requests}) == 1
    assert server.requests[0].path.startswith("/behind/proxy/v1/specs/demo/parse?")


@pytest.mark.filterwarnings("ignore:no answer from")
@pytest.mark.parametrize("fault", ["overloaded", "bad_gateway", "hang_up", *CUT_REPLIES])
def test_the_whole_request_is_sent_again(mock, pauses, fault):
    server = mock(fault, fault)
    assert exampled.Client(server.url).parse(iter(RECORDS), "demo").batch_size == 2
    body = b"".join(delimited(1, record) for record in RECORDS)
    assert [request.body for request in server.requests] == [body] * 3
    assert len(pauses) == 2


def test_an_idle_connection_that_was_closed_costs_no_retry(mock):
    server = mock("succeed_and_hang_up")
    client = exampled.Client(server.url, retries=0)
    client.parse(RECORDS, "demo")
    assert server.has_hung_up.wait(60)
    assert client.parse(RECORDS, "demo").batch_size == 2


def test_a_long_reply_that_is_cut_short_gives_no_batch(mock):
    client = exampled.Client(mock("cut_long_reply", "cut_long_reply").url, retries=0)
    with pytest.raises(exampled.UnavailableError, match="1048576 more expected"):
        next(client.read_tfrecords(io.BytesIO(), "demo"))
    with pytest.raises(exampled.UnavailableError, match="1048576 more expected"):
        client.parse(RECORDS, "demo")


@pytest.mark.parametrize("fault", CUT_REPLIES)
def test_a_stream_that_may_be_cut_short_gives_no_batch(mock, fault):
    with pytest.raises(exampled.UnavailableError):
        next(exampled.Client(mock(fault).url, retries=0).read_tfrecords(io.BytesIO(), "demo"))


def test_a_proxy_may_send_chunks(mock):
    client = exampled.Client(mock("succeed_in_chunks").url, retries=0)
    assert client.parse(RECORDS, "demo").batch_size == 2


@pytest.mark.parametrize("answer", ["page", "nothing", "other_json"])
def test_the_success_of_another_server_is_no_result(mock, answer):
    client = exampled.Client(mock(*[answer] * 4).url)
    for call in client.parse, client.parse_arrow, client.validate, lambda r, _: client.inspect(r):
        with pytest.raises(exampled.Error) as raised:
            call(RECORDS, "demo")
        assert raised.value.code == "unexpected_reply"


def test_silence_times_out(mock):
    with pytest.raises(exampled.UnavailableError, match="timed out"):
        exampled.Client(mock("stall").url, timeout=0.2, retries=0).parse(RECORDS, "demo")


def test_pauses_grow_and_the_last_error_is_raised(mock, pauses):
    server = mock(*["overloaded"] * 9)
    with pytest.raises(exampled.UnavailableError, match="busy") as raised:
        exampled.Client(server.url, retries=4).parse(RECORDS, "demo")
    assert (raised.value.code, len(server.requests), len(pauses)) == ("overloaded", 5, 4)
    assert all(0.25 * 2**turn <= pause <= 0.375 * 2**turn for turn, pause in enumerate(pauses))


def test_retry_after_is_honoured(mock, pauses):
    exampled.Client(mock("retry_after_3").url).parse(RECORDS, "demo")
    assert pauses[0] >= 3


def test_other_refusals_are_final(mock):
    server = mock("not_exampled")
    with pytest.raises(exampled.Error, match="answered 404") as raised:
        exampled.Client(server.url).parse(RECORDS, "demo")
    assert (raised.value.code, len(server.requests)) == ("unexpected_reply", 1)


def test_a_stream_whose_headers_were_stripped_says_so(mock):
    with pytest.raises(exampled.Error, match="lacks Exampled-Coverage") as raised:
        next(exampled.Client(mock().url).read_tfrecords(io.BytesIO(), "demo"))
    assert raised.value.code == "unexpected_reply"


class Refuser(Handler):
    disable_nagle_algorithm = True  # A reset discards what has not been sent.

    def do_POST(self):
        self.reply(413, json.dumps({"error": {"code": "limit_exceeded", "message": "no"}}).encode())
        self.hang_up()


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_refusal_that_cuts_an_upload_short_is_heard(tmp_path, scheme):
    certificate, key = make_certificate(tmp_path / "tls")
    with (tmp_path / "large").open("wb") as file:
        file.truncate(256 << 20)
    with HTTPServer(("127.0.0.1", 0), Refuser) as server:
        if scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"{scheme}://127.0.0.1:{server.server_port}"
        with pytest.raises(exampled.Error) as raised:
            exampled.Client(url, ca_file=certificate, retries=0).inspect(tmp_path / "large")
    assert raised.value.code == "limit_exceeded"


def test_a_daemon_that_was_never_there_is_reported_before_the_first_pause(pauses, monkeypatch):
    url = f"http://127.0.0.1:{free_port()}"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)  # Of earlier tests' sockets.
        monkeypatch.setattr(_transport.time, "sleep", lambda _: pauses.append(len(caught)))
        with pytest.raises(exampled.UnavailableError, match=url):
            exampled.Client(url, retries=2).parse(RECORDS, "demo")
    assert pauses == [1, 1]
    assert caught[0].category is RuntimeWarning
    assert f"Is `exampled serve` running at {url}?" in str(caught[0].message)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("answer", ["succeed", "overloaded"])
def test_a_daemon_that_has_answered_is_waited_for_quietly(mock, pauses, answer):
    client = exampled.Client(mock(answer, "hang_up").url)
    for _ in range(2):
        client.parse(RECORDS, "demo")
    assert pauses


def test_replicas_take_turns(mock):
    servers = [mock(), mock()]
    client = exampled.Client([server.url for server in servers])
    for _ in range(6):
        client.parse(RECORDS, "demo")
    assert [len(server.requests) for server in servers] == [3, 3]


def test_a_replica_that_fails_is_passed_over_without_a_pause(mock, pauses, monkeypatch):
    monkeypatch.setattr(_transport, "_COOLDOWN_SECONDS", 3600)
    broken, sound = mock("hang_up"), mock()
    client = exampled.Client([broken.url, sound.url])
    for _ in range(6):
        client.parse(RECORDS, "demo")
    assert (len(broken.requests), len(sound.requests), pauses) == (1, 6, [])


@pytest.mark.parametrize(
    "url",
    ["localhost:8080", "http://", "http://:8080", "https:///v1", "http://a:99999", "http://["],
)
def test_a_bad_url_is_named(url):
    with pytest.raises(ValueError, match=f"must be http://.*{re.escape(url)}"):
        exampled.Client(url)


@pytest.mark.parametrize("form", [" http://{}\n", "HTTP://{}", "http://:secret@{}"])
def test_a_url_may_be_typed_loosely(mock, form):
    url = form.format(mock().url.removeprefix("http://"))
    assert exampled.Client(url, timeout=math.inf).parse(RECORDS, "demo").batch_size == 2


def test_https_in_capitals_is_encrypted_too(mock):
    client = exampled.Client(mock().url.replace("http", "HTTPS"), timeout=1, retries=0)
    with pytest.raises(exampled.UnavailableError):
        client.parse(RECORDS, "demo")


@pytest.mark.parametrize("timeout", [None, 0, -1, math.nan])
def test_a_bad_timeout_is_refused_at_once(timeout):
    with pytest.raises(ValueError, match="timeout must be"):
        exampled.Client(timeout=timeout)


def test_a_bad_token_is_not_shown():
    with pytest.raises(ValueError, match="line break") as raised:
        exampled.Client(token="secret\nsecret")
    assert "secret" not in str(raised.value)


def test_a_missing_ca_file_is_named_and_not_retried(pauses, tmp_path):
    client = exampled.Client(f"https://127.0.0.1:{free_port()}", ca_file=tmp_path / "absent.pem")
    with pytest.raises(exampled.Error, match=r"absent\.pem.*No such file"):
        client.parse(RECORDS, "demo")
    assert not pauses
