"""HTTP to a set of replicas: failover, retries and backoff."""

from __future__ import annotations

import io
import json
import os
import random
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from email.message import Message
from http.client import HTTPException, HTTPResponse, IncompleteRead
from typing import IO, Any, NamedTuple, Protocol, TypeVar

from exampled import _errors
from exampled._errors import DataError, Error, UnavailableError
from exampled._transport._body import (
    SPOOL_MEMORY_BYTES,
    Body,
    FileBody,
    copy_to_spool,
    read_exactly,
    spool_errors,
)
from exampled._transport._replica import Replica, checked_url

_RETRIED_STATUSES = (502, 503, 504)  # The other two are a proxy's way to say 503.
_FIRST_BACKOFF_SECONDS = 0.25
_LONGEST_BACKOFF_SECONDS = 10.0
_LONGEST_TIMEOUT_SECONDS = 1e6  # Sockets refuse one of a month.
_COOLDOWN_SECONDS = 10.0  # For this long, a replica that failed is tried last.

_T = TypeVar("_T")


class Target(NamedTuple):
    path: str  # With its query.
    reply_type: str  # The media type of the daemon's reply.


class Run(Protocol):
    """Requests that belong together: the headers of each follow from the replies before it."""

    @property
    def headers(self) -> Mapping[str, str]: ...

    def update(self, headers: Message) -> None: ...


class Transport:
    """Safe to share between threads, to inherit over fork(), and to pickle."""

    def __init__(
        self,
        urls: Sequence[str],
        token: str | None,
        ca_file: str | None,
        timeout: float,
        retries: int,
    ) -> None:
        if not urls:
            raise ValueError("the list of URLs is empty")
        if not (timeout and timeout > 0):
            raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        if token and not token.strip().isprintable():
            raise ValueError("the token has a line break or another control character")
        if retries < 0:
            raise ValueError(f"retries must be 0 or more, not {retries}")
        self._urls = [checked_url(url) for url in urls]
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._ca_file = ca_file
        self._timeout = min(timeout, _LONGEST_TIMEOUT_SECONDS)
        self._retries = retries
        self._replicas: list[Replica] = []
        self._process: int | None = None  # The process that owns the connections.
        self._first = 0
        self._was_answered = False

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_replicas": [], "_process": None, "_was_answered": False}

    def close(self) -> None:
        replicas, self._process = self._replicas, None
        for replica in replicas:
            replica.close()

    def post(self, target: Target, body: Body | FileBody) -> bytes | memoryview:
        """Returns the body of the reply."""
        return self._retry(lambda replica: self._send(replica, target, body, None, _read_whole))

    def download(self, target: Target, body: FileBody, run: Run) -> IO[bytes]:
        """Returns the body of the reply as a file, which the caller closes.

        All of it is received first, since the daemon does not wait for a reader that pauses.
        """
        return self._retry(lambda replica: self._send(replica, target, body, run, _read_to_spool))

    def _retry(self, send: Callable[[Replica], _T]) -> _T:
        """Requests change nothing, so any may be retried."""
        attempt = 0
        while True:
            retry_after, failure, changed = 0.0, None, []
            for replica in self._ordered_replicas():
                try:
                    return send(replica)
                except _RetryError as retry:
                    replica.cooldown_until = time.monotonic() + _COOLDOWN_SECONDS
                    failure, retry_after = retry.failure, max(retry_after, retry.after)
                except Error as error:
                    if error.code != "spec_changed":
                        raise
                    changed.append(error)  # In a rollout, another may still have the old spec.
            if failure is None or (changed and attempt == self._retries):
                raise changed[0]
            if attempt == self._retries:
                raise failure
            if attempt == 0 and not self._was_answered:
                self._warn_unreachable(failure)
            # Jitter keeps the clients that were refused together from retrying together.
            pause = max(retry_after, _FIRST_BACKOFF_SECONDS * 2 ** min(attempt, 16))
            time.sleep(min(pause, _LONGEST_BACKOFF_SECONDS) * random.uniform(1, 1.5))
            attempt += 1

    def _warn_unreachable(self, failure: Error) -> None:
        """Warns of a daemon that has never answered, as its URL may be mistyped."""
        message = (
            f"{failure}. Is `exampled serve` running at {' or '.join(self._urls)}? "
            f"Trying again (retries={self._retries})"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _ordered_replicas(self) -> list[Replica]:
        """Returns the replicas in round-robin order, with those that have just failed last."""
        if self._process != os.getpid():
            self._replicas = [Replica(url, self._ca_file, self._timeout) for url in self._urls]
            self._first = random.SystemRandom().randrange(len(self._urls))
            self._process = os.getpid()
        self._first = first = (self._first + 1) % len(self._urls)
        now = time.monotonic()
        rotated = self._replicas[first:] + self._replicas[:first]
        return sorted(rotated, key=lambda replica: replica.cooldown_until > now)

    def _send(
        self,
        replica: Replica,
        target: Target,
        body: Body | FileBody,
        run: Run | None,
        read: Callable[[HTTPResponse], _T],
    ) -> _T:
        headers = {**self._headers, **run.headers} if run else self._headers
        try:
            with replica.post(target.path, headers, body) as reply:
                if reply.status == 200:
                    _check_head(replica.url, reply, target.reply_type)
                    result = read(reply)
                    self._was_answered = True
                    if run:
                        run.update(reply.headers)
                    return result
                error = _error_of_reply(replica.url, reply.status, reply.read())
        except (HTTPException, OSError) as cause:
            failure = UnavailableError(f"no answer from {replica.url}: {cause}", "unavailable")
            raise _RetryError(failure) from cause
        self._was_answered = True
        if not isinstance(error, UnavailableError):
            raise error
        after = reply.headers.get("Retry-After", "")
        raise _RetryError(error, float(after) if after.isdecimal() else 0.0)


class _RetryError(Exception):
    def __init__(self, failure: UnavailableError, after: float = 0.0) -> None:
        self.failure = failure
        self.after = after


def _check_head(url: str, reply: HTTPResponse, media_type: str) -> None:
    """http.client takes the end of a connection for that of the headers, or of the body."""
    if reply.length is None and not reply.chunked:
        raise HTTPException("the reply has no length, so it may have been cut short")
    found = reply.headers.get("Content-Type", "")
    if not found.startswith(media_type):
        if reply.length and not reply.read(1):  # The headers were cut short.
            raise IncompleteRead(b"", reply.length)
        message = f"{url} answered with the Content-Type {found!r}, and not as exampled does"
        raise Error(message, "unexpected_reply")


def _read_whole(reply: HTTPResponse) -> bytes | memoryview:
    if reply.length is None or reply.length <= SPOOL_MEMORY_BYTES:
        return reply.read()
    body = read_exactly(reply, reply.length)
    _check_ended(reply)
    return body


def _check_ended(reply: HTTPResponse) -> None:
    """Only read() with no size notices that a reply was cut short."""
    if reply.length:
        raise IncompleteRead(b"", reply.length)


def _read_to_spool(reply: HTTPResponse) -> IO[bytes]:
    if reply.length is not None and reply.length <= SPOOL_MEMORY_BYTES:
        return io.BytesIO(reply.read())
    with spool_errors():
        spool = tempfile.TemporaryFile()  # noqa: SIM115
    with spool:
        copy_to_spool(reply, spool)
        _check_ended(reply)
        spool.seek(0)
        # Closing a file that can also write moves its offset, which a child of fork() shares.
        return open(os.dup(spool.fileno()), "rb")


def _error_of_reply(url: str, status: int, body: bytes) -> Error:
    is_retried = status in _RETRIED_STATUSES
    kind = UnavailableError if is_retried else DataError if status == 422 else Error
    try:
        members = json.loads(body)["error"]
        if "record" in members and not is_retried:
            kind = DataError  # Also for a record that passes a limit, whose status is 413.
        return _errors.from_json(kind, members | {"path": members.get("file")})
    except (ValueError, KeyError, TypeError, AttributeError):
        message = f"{url} answered {status}, and not as exampled does: {body[:100]!r}"
        return kind(message, "unavailable" if is_retried else "unexpected_reply")
