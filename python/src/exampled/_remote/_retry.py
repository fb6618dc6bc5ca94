"""Which failures of a store may pass, and how long to wait before another attempt.

Stores come with many libraries, none of which need be installed. So their exceptions are known by
name, and by the members that hold an HTTP status.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping
from typing import Any

_MOST_ATTEMPTS = 7
_FIRST_PAUSE_SECONDS = 0.1  # It doubles, so the pauses come to at most 6.3 s.
_LONGEST_PAUSE_SECONDS = 20  # For a server that asks for more.
# Attempts that are slow to fail, as timeouts are, end after this many and this long.
_FEWEST_ATTEMPTS, _RETRY_SECONDS = 3, 30

_PASSING_STATUSES = {408, 429, *range(500, 600)} - {501, 505}
_PASSING = {
    "ConnectionError",  # Python, botocore and requests
    "TimeoutError",  # Python and asyncio
    "ClientConnectionError",  # aiohttp
    "ClientPayloadError",
    "HTTPClientError",  # botocore
    "IncompleteReadError",
    "ResponseParserError",
    "IncompleteRead",  # http.client and urllib3
    "ChunkedEncodingError",  # requests
    "Timeout",
    "TransportError",  # httpx
}
# A wrong address gives these, and so does a server that is restarting.
_UNREACHABLE = {"ConnectionRefusedError", "gaierror", "ClientConnectorError", "ConnectError"}
_LASTING = {"SSLCertVerificationError"}

_jitter = random.SystemRandom()  # The program's own generator must not be advanced.


def pause_after(
    error: Exception, attempts: int, seconds: float, has_answered: bool
) -> float | None:
    """The seconds until the next attempt, or None to give up.

    `seconds` have passed since the first failure. The server `has_answered` some earlier request.
    """
    is_overdue = attempts >= _FEWEST_ATTEMPTS and seconds >= _RETRY_SECONDS
    if attempts >= _MOST_ATTEMPTS or is_overdue or not _may_pass(error, has_answered):
        return None
    pause = _FIRST_PAUSE_SECONDS * 2.0 ** (attempts - 1) * _jitter.uniform(0.5, 1)
    asked = _reply_of(error)[1].get("retry-after", "")
    return max(pause, min(float(asked), _LONGEST_PAUSE_SECONDS)) if asked.isdecimal() else pause


def status_of(error: BaseException) -> int | None:
    """The HTTP status that caused the error, if any did."""
    return _reply_of(error)[0]


def _may_pass(error: Exception, has_answered: bool) -> bool:
    if (status := status_of(error)) is not None:
        return status in _PASSING_STATUSES
    names = set().union(*map(_class_names, _causes(error)))
    if names & _LASTING:
        return False
    if names & _UNREACHABLE and "ConnectionResetError" not in names:
        return has_answered
    return bool(names & _PASSING)


def _class_names(error: BaseException) -> set[str]:
    return {kind.__name__ for kind in type(error).__mro__}


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _reply_of(error: BaseException) -> tuple[int | None, dict[str, str]]:
    """The status and the headers, with names in lower case."""
    for cause in _causes(error):
        if _class_names(cause) & _PASSING:  # Any status below it is not this request's.
            break
        reply: Any = getattr(cause, "response", None)
        if isinstance(reply, Mapping):  # botocore
            metadata = reply.get("ResponseMetadata", {})
            statuses, headers = [metadata.get("HTTPStatusCode")], metadata.get("HTTPHeaders")
        else:
            reply = cause if reply is None else reply
            # aiohttp warns if its `code` is read.
            names = "status_code", "status" if hasattr(reply, "status") else "code"
            statuses = [getattr(reply, name, None) for name in names]
            headers = getattr(reply, "headers", None)
        for status in statuses:
            if isinstance(status, int) and 400 <= status < 600:
                return status, {name.lower(): value for name, value in (headers or {}).items()}
    return None, {}
