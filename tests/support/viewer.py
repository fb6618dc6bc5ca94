"""Runs `exampled ui` for a test."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from support.client import TIMEOUT_SECONDS, Client, Reply
from support.daemon import wait_until


class Viewer(Client):
    """The command, which has printed `page` when the block begins, and must exit with 0 at its end.

    It has no display, unless `env` gives it one.
    """

    def __init__(
        self, binary: Path, *arguments: str | Path, env: Mapping[str, str] | None = None
    ) -> None:
        self._command = [binary, "ui", *arguments]
        self._env = {**os.environ, "DISPLAY": "", "WAYLAND_DISPLAY": "", **(env or {})}

    def __enter__(self) -> Viewer:
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=self._env
        )
        assert self.process.stdout
        self.page: str = self.process.stdout.readline().strip()
        assert self.page, self.process.communicate()[1]
        _, address, self.path, _, _ = urlsplit(self.page)
        super().__init__(address)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.stderr = self.process.communicate(timeout=TIMEOUT_SECONDS)[1]
        finally:
            self.process.kill()
        assert self.process.returncode == 0, self.stderr

    def ask(self, route: str, options: Mapping[str, Any] | None = None) -> Reply:
        return self.get(f"{self.path}/{route}?{urlencode(options or {})}")

    def report(self) -> Reply:
        """Waits for the scan."""
        wait_until(lambda: self.ask("source").json()["state"] != "scanning", "the scan to end")
        return self.ask("report")
