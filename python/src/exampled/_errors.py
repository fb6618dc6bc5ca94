"""The exceptions and warnings, their JSON form, and the handling of errors across batches."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from types import FrameType
from typing import Any, TypeVar

_E = TypeVar("_E", bound="Error")
_T = TypeVar("_T")


@dataclass(eq=False)
class Error(Exception):
    """A call failed. `code` names the kind of failure, as in the HTTP API.

    The other members locate the fault, and are None where they do not apply.
    """

    message: str
    code: str = "internal"
    record: int | None = None
    key: str | None = None
    name: str | None = None
    offset: int | None = None
    size: int | None = None
    path: str | None = None
    example: int | None = None
    lost: str | None = None

    def __post_init__(self) -> None:
        super().__init__(self.message)  # Unpickling calls the class with these arguments.

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class DataError(Error):
    """A record, or the file that holds it, is bad."""


class DataWarning(UserWarning):
    """The call went on, but the files, the records or the spec may not be what was meant."""


class UnavailableError(Error):
    """The client used up its retries, and no replica of the daemon took the request."""


def warn(lines: Sequence[str]) -> None:
    """Issues one DataWarning for all the lines, attributed to the call into this package."""
    if not lines:
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and _is_in_package(frame):
        level, frame = level + 1, frame.f_back
    warnings.warn("\n".join(lines), DataWarning, level)


def _is_in_package(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__package__")).partition(".")[0] == __package__


class WarnOnce:
    """Warns as `warn` does, but leaves out the lines that it has been given before."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def __call__(self, lines: Sequence[str]) -> None:
        new = [line for line in lines if line not in self._given]
        self._given.update(new)
        warn(new)


def from_json(kind: type[_E], members: Mapping[str, Any]) -> _E:
    known = {field.name: members[field.name] for field in fields(Error) if field.name in members}
    return kind(**known)


def to_json(error: Error) -> dict[str, Any]:
    members = {field.name: getattr(error, field.name) for field in fields(Error)}
    return {member: value for member, value in members.items() if value is not None}


@dataclass(frozen=True)
class Origin:
    """Where the records of one request begin in the caller's input."""

    record: int = 0
    offset: int = 0
    path: str | None = None

    def locate(self, error: _E) -> _E:
        """Returns the error with its record and offset counted from the start of the input."""
        error = replace(error, path=self.path)
        if error.record is not None:
            label = f"record {error.record}"  # The daemon puts it before the cause.
            error.record += self.record
            if error.message.startswith(label):
                error.message = f"record {error.record}{error.message[len(label) :]}"
        if error.offset is not None:
            error.offset += self.offset
        return error


class Allowance:
    """Counts max_errors over several requests, as the daemon sees only one at a time."""

    def __init__(self, max_errors: int) -> None:
        if max_errors < 0:
            raise Error(f"max_errors must be 0 or more, not {max_errors}", "invalid_request")
        self._max_errors = self._left = max_errors
        self._first: DataError | None = None

    def spend(self, skipped: list[DataError]) -> list[DataError]:
        """Returns `skipped`, or raises too_many_errors at the first error past the limit."""
        if len(skipped) > self._left:
            last = skipped[self._left]
            message = (
                f"more than {self._max_errors} bad record{'s' * (self._max_errors != 1)}, "
                f"which is the most that max_errors allows: {last.message}"
            )
            raise replace(last, message=message, code="too_many_errors")
        self._left -= len(skipped)
        self._first = self._first or next(iter(skipped), None)
        return skipped

    def finish(self, kept: int) -> None:
        """Raises if the run has skipped records and kept none."""
        if self._first and not kept:
            message = f"no record was kept: all were skipped, starting with: {self._first.message}"
            raise replace(self._first, message=message, code="too_many_errors")


class Unresumable(Iterator[_T]):
    """Raises again after an exception, where a generator would seem to have reached its end."""

    def __init__(self, items: Iterator[_T]) -> None:
        self._items = items
        self._failure: Error | None = None

    def __next__(self) -> _T:
        if self._failure:
            raise replace(self._failure)
        try:
            return next(self._items)
        except StopIteration:
            raise
        except BaseException as cause:
            # Neither the reader nor the traceback is kept, as both hold threads and memory.
            self._items = iter(())
            ended = f"reading was ended by {type(cause).__name__}; start again"
            self._failure = (
                replace(cause) if isinstance(cause, Error) else Error(ended, "invalid_request")
            )
            raise
