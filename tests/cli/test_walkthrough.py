"""The commands of docs/data.md print what it says."""

import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

from support import ROOT
from support.client import TIMEOUT_SECONDS
from support.daemon import Daemon, free_port

STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def test_the_walkthrough(binary):
    Path("config").symlink_to(ROOT / "config")
    Path("exampled").symlink_to(binary)
    env = {**os.environ, "PATH": f"{Path.cwd()}:{os.environ['PATH']}", "no_proxy": "*"}
    address = f"127.0.0.1:{free_port()}"
    page = (ROOT / "docs/data.md").read_text().replace("127.0.0.1:8080", address)
    steps = STEP.findall(page)
    assert steps
    with ExitStack() as running:
        for command, expected in steps:
            if command.startswith("exampled serve"):
                running.enter_context(Daemon(binary, *command.split()[2:-1], listen=address))
                continue
            printed = subprocess.check_output(command, shell=True, env=env, timeout=TIMEOUT_SECONDS)
            assert printed.decode() == expected, command
