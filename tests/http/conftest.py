from functools import partial

import pytest

from support.daemon import Daemon
from support.serving import save, spec


@pytest.fixture
def spec_file(tmp_path):
    return save(tmp_path / "people.json", spec())


@pytest.fixture
def serve(binary, spec_file):
    """Makes a daemon with the spec `people` and further flags."""
    return partial(Daemon, binary, "--spec", f"people={spec_file}")


@pytest.fixture(scope="module")
def daemon(binary, tmp_path_factory):
    """A daemon with the spec `people` and default settings, shared by a module's tests."""
    path = save(tmp_path_factory.mktemp("specs") / "people.json", spec())
    with Daemon(binary, "--spec", f"people={path}") as running:
        yield running
