"""Starts daemons, measures their processes and times requests to them."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from support.daemon import Daemon
from timing import Timer, Timing, program_timer
from workload import BINARY, Workload


def serving(
    *workloads: Workload, env: Mapping[str, str] | None = None, binary: Path = BINARY
) -> Daemon:
    """A daemon with default settings, and each workload's spec under its name."""
    return Daemon(binary, *(f"--spec={w.name}={w.spec_path}" for w in workloads), env=env)


def parse_path(workload: Workload) -> str:
    return f"/v1/specs/{workload.name}/parse"


def memory(process: subprocess.Popen[bytes] | Daemon, field: str) -> int:
    """In bytes. VmRSS is the resident size now, and VmHWM the most that it has been."""
    match = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    assert match, f"process {process.pid} has no {field}: it has exited"
    return int(match[1]) * 1024


def post_head(path: str, size: int, content_type: str, *headers: str) -> bytes:
    """All that comes before the body of a POST."""
    lines = [f"Content-Type: {content_type}", f"Content-Length: {size}", *headers]
    return _head("POST", path, *lines)


def _head(method: str, path: str, *headers: str) -> bytes:
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def get_timer(daemon: Daemon, path: str) -> Timer:
    return _request_timer(daemon.port, _head("GET", path))


def post_timer(daemon: Daemon, path: str, body: bytes, content_type: str) -> Timer:
    return _request_timer(daemon.port, post_head(path, len(body), content_type) + body)


def _request_timer(port: int, request: bytes) -> Timer:
    def run(rounds: int) -> Timing:
        with tempfile.NamedTemporaryFile(prefix="exampled-request-") as file:
            file.write(request)
            file.flush()
            return program_timer("time_http", port, file.name)(rounds)

    return run
