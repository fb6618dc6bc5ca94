"""A folder served on loopback, as a web site and as S3, with delays and faults on request.

It costs far less for a request than moto does, so round trips can be counted and timed.
"""

from __future__ import annotations

import os
import re
import socket
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

KEYS_PER_PAGE = 1000
WAIT_SECONDS = 10


def etag_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_mtime_ns:x}-{status.st_ino:x}-{status.st_size:x}"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def log_message(self, *_: object) -> None:
        pass

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_GET(self) -> None:
        self.fault = self.server.arrive(self)
        if self.fault == "silence":
            self.server.has_ended.wait()
            self.close_connection = True
        elif self.fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            os.close(self.connection.detach())
            self.close_connection = True
        elif isinstance(self.fault, int):
            self.answer(self.fault)
        else:
            parts = urlsplit(self.path)
            self.route(unquote(parts.path).lstrip("/"), dict(parse_qsl(parts.query)))

    def route(self, name: str, query: dict[str, str]) -> None:
        path = self.server.root / name
        if "list-type" in query:
            self.answer(200, _bucket_page(path, query))
        elif path.is_file():
            self.send_file(path, {"ETag": f'"{etag_of(path)}"'})
        elif path.is_dir() and self.path.endswith("/"):
            links = (each.name + "/" * each.is_dir() for each in path.iterdir())
            page = "".join(f'<a href="{link}">{link}</a>\n' for link in links)
            self.answer(200, page.encode(), {"Content-Type": "text/html"})
        else:
            self.answer(self.server.missing_status)

    def send_file(self, path: Path, headers: dict[str, str]) -> None:
        size = path.stat().st_size
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if not asked or self.server.ignores_range:
            self.answer(200, path.read_bytes(), headers)
        elif int(asked[1]) >= size:
            self.answer(416)
        else:
            first, last = int(asked[1]), min(int(asked[2]), size - 1)
            with path.open("rb") as file:
                body = os.pread(file.fileno(), last + 1 - first, first)
            self.answer(206, body, headers | {"Content-Range": f"bytes {first}-{last}/{size}"})

    def answer(self, status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.fault == "cut":
            body, self.close_connection = body[: len(body) // 2], True
        if self.command == "GET":
            with self.server.changed:
                self.server.bytes_sent += len(body)
            self.wfile.write(body)


def _bucket_page(bucket: Path, query: dict[str, str]) -> bytes:
    """The prefix must be a folder's. A token is the number of keys before the page."""
    prefix, start = query.get("prefix", ""), int(query.get("continuation-token", 0))
    paths = sorted((bucket / prefix).iterdir()) if (bucket / prefix).is_dir() else []
    end = start + int(query.get("max-keys", KEYS_PER_PAGE))
    parts = [f"<IsTruncated>{str(end < len(paths)).lower()}</IsTruncated>"]
    parts.append(f"<NextContinuationToken>{end}</NextContinuationToken>")
    for path in paths[start:end]:
        key = escape(prefix + path.name)
        if path.is_dir():
            parts.append(f"<CommonPrefixes><Prefix>{key}/</Prefix></CommonPrefixes>")
        else:
            facts = f'<Size>{path.stat().st_size}</Size><ETag>"{etag_of(path)}"</ETag>'
            modified = "<LastModified>2024-01-01T00:00:00.000Z</LastModified>"
            parts.append(f"<Contents><Key>{key}</Key>{facts}{modified}</Contents>")
    return f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode()


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, root: Path, handler: type[Handler] = Handler) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}"
        self.delay = 0.0  # The seconds before each answer.
        self.ignores_range = False
        self.missing_status = 404
        # What the next requests get in turn: a status, "reset", "cut", "silence" or None.
        self.faults: Iterator[int | str | None] = iter(())
        self.requests: list[str] = []
        self.lone_requests: list[str] = []  # Those that were held in vain.
        self.bytes_sent = 0
        self.changed, self.has_ended = threading.Condition(), threading.Event()
        self._group: tuple[str, int, list[str]] = "", 0, []

    def hold(self, pattern: str, count: int) -> None:
        """Answers no request that matches until `count` of them are waiting."""
        self._group = pattern, count, []

    def arrive(self, handler: Handler) -> int | str | None:
        line = f"{handler.command} {handler.path}"
        pattern, count, held = self._group
        with self.changed:
            self.requests.append(line)
            fault = next(self.faults, None)
            if count and re.search(pattern, line):
                held.append(line)
                self.changed.notify_all()
                if not self.changed.wait_for(lambda: len(held) >= count, WAIT_SECONDS):
                    self.lone_requests.append(line)
        time.sleep(self.delay)
        return fault

    def s3_options(self) -> dict[str, str]:
        return {"endpoint_url": self.url, "key": "made-up", "secret": "made-up-secret"}

    def handle_error(self, *_: object) -> None:
        """A reader that has ended drops its connections."""


@contextmanager
def serve(root: Path, handler: type[Handler] = Handler) -> Iterator[Server]:
    with Server(root, handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.has_ended.set()
            server.shutdown()
        assert not server.lone_requests, f"these were not made in parallel: {server.lone_requests}"
