"""One Chromium for all these tests, and the three ways to open the page on some files."""

from contextlib import ExitStack

import pytest

from support import ROOT
from support.browser import chromium
from support.command import run_command
from support.daemon import Daemon
from support.tfrecord import tfrecord
from support.viewer import Viewer


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails a test in which a script failed or the policy was breached."""
    browser.complaints()
    yield browser
    assert [line for line in browser.complaints() if "Failed to load resource" not in line] == []


@pytest.fixture(scope="session")
def daemon(binary):
    with Daemon(binary, "--config", ROOT / "config/exampled.json") as daemon:
        yield daemon


@pytest.fixture
def write(tmp_path):
    def write(records, name="data.tfrecord"):
        (tmp_path / name).write_bytes(records if isinstance(records, bytes) else tfrecord(records))
        return tmp_path / name

    return write


@pytest.fixture
def served(page, daemon):
    """Drops the files on the page of `exampled serve`."""

    def show(*paths, on=daemon, **window):
        page.open(f"{on.url}/ui", **window)
        page.wait_for(".welcome")
        page.drop(*paths)
        page.wait_for(".report, .failure")

    return show


@pytest.fixture
def viewed(page, binary):
    """Runs `exampled ui`."""
    with ExitStack() as stack:

        def show(*arguments, **window):
            viewer = stack.enter_context(Viewer(binary, *arguments))
            page.open(viewer.page, **window)
            page.wait_for(".report, .failure")
            return viewer

        yield show


@pytest.fixture
def saved(page, binary, tmp_path):
    """Opens the result of --html from file://."""

    def show(*arguments, command="inspect", status=0, **window):
        run_command(binary, command, "--html", tmp_path / "page.html", *arguments, status=status)
        page.open((tmp_path / "page.html").as_uri(), **window)
        page.wait_for(".report, .failure")

    return show


@pytest.fixture(params=["served", "viewed"])
def live(request):
    """Either page that can fetch records."""
    return request.getfixturevalue(request.param)
