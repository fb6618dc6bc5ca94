"""The exceptions, and their JSON form."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

_E = TypeVar("_E", bound="Error")
_RECORD_PREFIX = re.compile(r"^record \d+")


@dataclass(eq=False)
class Error(Exception):
    """A call that failed. Members that do not apply are None."""

    message: str
    code: str = "internal"
    record: int | None = None
    key: str | None = None
    name: str | None = None
    offset: int | None = None
    size: int | None = None
    path: str | None = None

    def __post_init__(self) -> None:
        super().__init__(self.message)  # Unpickling calls the class with these arguments.

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class DataError(Error):
    """A record, or the file that holds it, is bad."""


class UnavailableError(Error):
    """No replica took the request, however often it was tried."""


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
        """The error, counted from the start of the input instead of the request."""
        error = replace(error, path=self.path)
        if error.record is not None:
            error.record += self.record
            error.message = _RECORD_PREFIX.sub(f"record {error.record}", error.message)
        if error.offset is not None:
            in_request, error.offset = error.offset, error.offset + self.offset
            error.message = error.message.replace(
                f" at offset {in_request} ", f" at offset {error.offset} "
            )
        return error
