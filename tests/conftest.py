"""Fixtures for every Python suite. The helpers are in support/."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import ROOT  # noqa: E402 - it must follow the call above


@pytest.fixture(scope="session")
def binary():
    """The program under test: EXAMPLED_BINARY, or the one that `./dev build` makes."""
    path = Path(os.environ.get("EXAMPLED_BINARY", ROOT / "build/exampled")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} does not exist: run ./dev build, or set EXAMPLED_BINARY")
    return path


@pytest.fixture(scope="session")
def real_data():
    """The folder of public record files, models and schemas, which the repository does not hold."""
    folder = os.environ.get("EXAMPLED_REAL_DATA")
    if not folder:
        pytest.skip("EXAMPLED_REAL_DATA is not set")
    return Path(folder).resolve()
