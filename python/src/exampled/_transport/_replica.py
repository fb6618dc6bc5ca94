"""One daemon, and the connections that are kept alive to it."""

from __future__ import annotations

import selectors
import socket
import ssl
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from urllib.parse import quote, urlsplit

from exampled._transport._body import Body, FileBody, local_error

_CONNECT_SECONDS = 5.0
_IDLE_CONNECTIONS = 32


def checked_url(given: str) -> str:
    url = given.strip()
    with suppress(ValueError):  # It comes from a bad port or bracket.
        parts = urlsplit(url)
        is_remote = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if is_remote or url.startswith("unix:"):
            return url
    raise ValueError(f"a URL must be http://HOST:PORT, https://HOST:PORT or unix:PATH, not {url!r}")


class Replica:
    """Safe to share between threads."""

    def __init__(self, url: str, ca_file: str | None, timeout: float) -> None:
        self._idle: deque[HTTPConnection] = deque()
        self.url = url
        self.cooldown_until = 0.0
        self._timeout = timeout
        self._is_local = url.startswith("unix:")
        parts = urlsplit("" if self._is_local else url)
        self._tls = _tls_context(ca_file) if parts.scheme == "https" else None
        self._prefix = quote(parts.path.rstrip("/"), "/%:@")
        self._address = parts.hostname or "localhost", parts.port or (443 if self._tls else 80)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    __del__ = close

    @contextmanager
    def post(
        self, target: str, headers: Mapping[str, str], body: Body | FileBody
    ) -> Iterator[HTTPResponse]:
        """Yields the reply, which the caller reads to its end. Raises OSError or HTTPException."""
        connection = self._take_idle() or self._connect()
        try:
            connection.putrequest("POST", self._prefix + target)
            connection.putheader("Content-Type", body.content_type)
            connection.putheader("Content-Length", body.size)
            for name, value in headers.items():
                connection.putheader(name, value)
            connection.endheaders()
            # A daemon that refuses the body closes the connection, and its reply says why.
            with suppress(ConnectionError, ssl.SSLEOFError):
                body.send(connection.sock)
            with connection.getresponse() as reply:
                yield reply
        except BaseException:
            connection.close()
            raise
        if connection.sock and len(self._idle) < _IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()

    def _take_idle(self) -> HTTPConnection | None:
        """Passes over the connections that the daemon has closed, which are readable."""
        with suppress(IndexError):
            while _is_readable((connection := self._idle.pop()).sock):
                connection.close()
            return connection
        return None

    def _connect(self) -> HTTPConnection:
        timeout = min(self._timeout, _CONNECT_SECONDS)
        connection = (
            HTTPSConnection(*self._address, timeout=timeout, context=self._tls)
            if self._tls
            else HTTPConnection(*self._address, timeout=timeout)
        )
        try:
            if self._is_local:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(timeout)
                connection.sock.connect(self.url.removeprefix("unix:"))
            else:
                connection.connect()
        except BaseException:
            connection.close()
            raise
        connection.sock.settimeout(self._timeout)
        return connection


def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as cause:
        raise local_error(f"read the certificates in {ca_file!r}", cause) from cause


def _is_readable(connection: socket.socket) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        return bool(selector.select(0))
