"""Every test here runs in an empty folder of its own."""

import functools
import json
import os
import pty
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.command import run_command


@pytest.fixture(autouse=True)
def _empty_folder(binary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def exampled(binary):
    return functools.partial(run_command, binary)


@pytest.fixture
def id_spec():
    """A spec file that requires one int64, "id"."""
    path = Path("spec.json")
    path.write_text(json.dumps({"features": {"id": {"kind": "FixedLenFeature", "dtype": "int64"}}}))
    return path


@pytest.fixture
def terminal():
    """`with terminal() as (descriptor, shown)`: after the block, `shown` has what was written."""

    @contextmanager
    def open_terminal():
        screen, descriptor = pty.openpty()
        shown = bytearray()

        def watch():
            with suppress(OSError):  # EIO, once every writer has closed it.
                while data := os.read(screen, 4096):
                    shown.extend(data)

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield descriptor, shown
        finally:
            os.close(descriptor)
            watcher.join()
            os.close(screen)

    return open_terminal
