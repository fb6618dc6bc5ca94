"""Gathers the daemon's warnings about what a spec leaves out, over a run of requests."""

from __future__ import annotations

import json
from email.message import Message

from exampled._errors import Error, warn

_STATE = "Exampled-Coverage"
_WARNINGS = "Exampled-Warnings"
# These hold for the whole run so far. The others hold for one request's records.
_ABSENCES = ("absent_key", "misspelt_key", "more_absent_keys")
_FEWEST_RECORDS = 8  # Fewer may lack a key by chance.


class Coverage:
    """Passes a run's state from each reply to the next request, so any replica can serve it."""

    def __init__(self) -> None:
        self.path: str | None = None  # Of the file being read.
        self.headers = {_STATE: "start"}
        self._findings: dict[tuple[str, str], str] = {}
        self._absences: list[dict[str, str]] = []
        self._hints: dict[str, str] = {}  # By key. The last records may not show the near miss.
        self._warned_early: set[str] = set()

    def update(self, headers: Message) -> None:
        if _STATE not in headers or _WARNINGS not in headers:
            message = f"the reply lacks {_STATE} or {_WARNINGS}; a proxy must pass both headers on"
            raise Error(message, "unexpected_reply")
        self.headers = {_STATE: headers[_STATE]}
        listed = json.loads(headers[_WARNINGS])
        self._absences = [found for found in listed if found["code"] in _ABSENCES]
        for found in listed:
            code, message = found["code"], found["message"]
            if code == "misspelt_key":
                self._hints.setdefault(found["key"], message)
            elif code == "other_message":
                located = f"{self.path}: {message}" if self.path else message
                self._findings.setdefault((code, message), located)
            elif code not in _ABSENCES:
                self._findings.setdefault((code, ""), message)

    def warn_early(self, record_count: int) -> None:
        """Warns of the keys that seem misspelt so far, before the run has ended."""
        if record_count < _FEWEST_RECORDS:
            return
        new = [
            found
            for found in self._absences
            if found["code"] == "misspelt_key" and found["key"] not in self._warned_early
        ]
        self._warned_early.update(found["key"] for found in new)
        warn([f"so far, {found['message']}" for found in new])

    def warn(self) -> None:
        """Issues one warning, with a line for each finding that has not been reported."""
        lines = [*self._findings.values()]
        for found in self._absences:
            if found.get("key") in self._warned_early:
                continue
            hint = self._hints.get(found["key"]) if found["code"] == "absent_key" else None
            lines.append(hint or found["message"])
        warn(lines)
