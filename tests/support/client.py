"""A small HTTP client for tests."""

from __future__ import annotations

import base64
import http.client
import json
import socket
import ssl
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NoReturn

TIMEOUT_SECONDS = 60
JSON = "application/json"
PROTOBUF = "application/x-protobuf"
TFRECORD = "application/x-tfrecord"


def strict_json(text: bytes | str) -> Any:
    """Like json.loads(), but refuses what only Python reads: NaN, Infinity and UTF-16."""

    def refuse(token: str) -> NoReturn:
        raise ValueError(f"{token} is not JSON")

    return json.loads(text.decode() if isinstance(text, bytes) else text, parse_constant=refuse)


def json_request(records: Iterable[bytes], **members: Any) -> dict[str, Any]:
    return {"serialized": [base64.b64encode(record).decode() for record in records], **members}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return strict_json(self.body)

    @property
    def error(self) -> Any:
        return self.json()["error"]


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: str) -> None:
        super().__init__("localhost")
        self.path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(TIMEOUT_SECONDS)
        self.sock.connect(self.path)


class Client:
    """Calls a server at `address`, which is written as for --listen."""

    def __init__(self, address: str, tls: ssl.SSLContext | None = None) -> None:
        self.address = address
        self.tls = tls

    @property
    def port(self) -> int:
        return int(self.address.rpartition(":")[2])

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.address}"

    def connection(self) -> http.client.HTTPConnection:
        if self.address.startswith("unix:"):
            return _UnixConnection(self.address.removeprefix("unix:"))
        if self.tls:
            return http.client.HTTPSConnection(
                self.address, timeout=TIMEOUT_SECONDS, context=self.tls
            )
        return http.client.HTTPConnection(self.address, timeout=TIMEOUT_SECONDS)

    def call(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """One request on a new connection. A body that is an iterable of bytes goes in chunks."""
        with closing(self.connection()) as connection:
            connection.request(method, path, body, dict(headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Reply:
        return self.call("GET", path, None, headers)

    def post(
        self,
        path: str,
        body: Any,
        content_type: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """A body that is a dictionary is sent as JSON."""
        if isinstance(body, dict):
            body, content_type = json.dumps(body).encode(), content_type or JSON
        declared = {"Content-Type": content_type} if content_type else {}
        return self.call("POST", path, body, {**declared, **(headers or {})})

    def is_ready(self) -> bool:
        try:
            return self.get("/readyz").status == 200
        except (OSError, http.client.HTTPException):
            return False
