"""The example of the README gives what that page shows."""

import re
import subprocess

import pytest

from support import ROOT
from support.client import TIMEOUT_SECONDS
from support.daemon import Daemon
from support.manual import UNCONVERTED


@pytest.mark.skipif("README.md" not in UNCONVERTED, reason="test_examples.py runs it")
def test_the_readmes_request(binary):
    page = (ROOT / "README.md").read_text()
    command, shown = re.search(
        r"^\$ (curl .*?)\n(.*?)^```", page, re.MULTILINE | re.DOTALL
    ).groups()
    with Daemon(binary, "--config", ROOT / "config/exampled.json") as daemon:
        words = [*command.replace("127.0.0.1:8080", daemon.address).split(), "--noproxy", "*"]
        printed = subprocess.check_output(words, cwd=ROOT, text=True, timeout=TIMEOUT_SECONDS)
    assert printed.strip() == "".join(shown.split())
