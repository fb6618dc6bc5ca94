"""Fixtures for every Python suite. The helpers are in support/."""

import os
import signal
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import BINARY, COMPILED_PACKAGE  # noqa: E402 - it must follow the call above

NO_REAL_DATA = "EXAMPLED_REAL_DATA is not set"

# The package with its extension, before the pure one that pytest.ini names.
sys.path.insert(0, str(COMPILED_PACKAGE))


def pytest_configure():
    """Lets the programs under test start with the default action for every signal that ends them.

    A shell ignores SIGINT and SIGQUIT for a background job, and nohup ignores SIGHUP. A child
    inherits an ignored signal, whereas exec resets a handled one to its default.
    """
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        if signal.getsignal(number) == signal.SIG_IGN:
            is_interrupt = number == signal.SIGINT
            signal.signal(number, signal.default_int_handler if is_interrupt else lambda *_: None)


def pytest_make_parametrize_id(val, argname):
    """Keeps binary data out of a test's name. Every worker must find the same names, and gzip's
    header holds the time."""
    return argname if isinstance(val, bytes) and not val.isascii() else None


@pytest.fixture(scope="session")
def binary():
    """The program under test: EXAMPLED_BINARY, or the one that `./dev build` makes."""
    if not BINARY.is_file():
        pytest.fail(f"{BINARY} does not exist: run ./dev build, or set EXAMPLED_BINARY")
    return BINARY


@pytest.fixture(scope="session")
def real_data():
    """The folder of public record files, models and schemas, which the repository does not hold."""
    folder = os.environ.get("EXAMPLED_REAL_DATA")
    if not folder:
        pytest.skip(NO_REAL_DATA)
    return Path(folder).resolve()


def pytest_terminal_summary(terminalreporter):
    """One line for all the tests that lack the real data, in place of one for each."""
    count = 0
    for report in terminalreporter.stats.get("skipped", []):
        if report.longrepr[-1].endswith(NO_REAL_DATA):
            count += 1
        else:
            terminalreporter.line(f"{report.nodeid}: {report.longrepr[-1]}", yellow=True)
    if count:
        terminalreporter.line(
            f"{count} skipped, as they read other projects' record files and models, which are not "
            "in the repository: set EXAMPLED_REAL_DATA to a folder of them (see CONTRIBUTING.md)",
            yellow=True,
        )
