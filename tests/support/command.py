"""Runs the program's commands for a test."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.client import TIMEOUT_SECONDS, strict_json


@dataclass(frozen=True)
class Outcome:
    stdout: bytes
    stderr: str

    def json(self) -> Any:
        return strict_json(self.stdout)

    def json_lines(self) -> list[Any]:
        return [strict_json(line) for line in self.stdout.splitlines()]


def ids(outcome: Outcome) -> list[int]:
    """The "id" of each row that a command has printed."""
    return [row["id"] for row in outcome.json_lines()]


def run_command(binary: Path, *arguments: object, status: int = 0, **options: Any) -> Outcome:
    """Requires this exit status. Other keywords go to subprocess.run()."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run([binary, *map(str, arguments)], timeout=TIMEOUT_SECONDS, **options)
    stderr = (done.stderr or b"").decode()
    assert done.returncode == status, stderr
    assert "Sanitizer" not in stderr, stderr  # Their exit status is that of bad data.
    return Outcome(done.stdout or b"", stderr)
