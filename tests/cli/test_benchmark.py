"""Every command and route has a row in the benchmark."""

import re
import runpy

from support import ROOT
from support.daemon import Daemon
from support.process import run

CASES = runpy.run_path(str(ROOT / "bench/interface_cases.py"))


def test_every_command_and_format(binary):
    lines = " ".join(f"{case.line} " for case in CASES["COMMANDS"].values())
    commands = re.findall(r"^  (\w+)  ", run(binary, "--help"), re.MULTILINE)
    formats = re.search(r"--format (\S+)", run(binary, "parse", "--help"))[1].split("|")
    assert "parse" in commands
    wanted = [f"exampled {name} " for name in commands] + [f"--format {name} " for name in formats]
    assert [words for words in wanted if words not in lines] == []


def test_every_route(binary):
    requests = [
        f"{'POST' if case.body else 'GET'} {target.partition('?')[0]}"
        for case in CASES["ROUTES"].values()
        for target in case.targets.split()
    ]
    with Daemon(binary) as daemon:
        routes = daemon.get("/").json()["routes"]
    patterns = [re.compile(re.sub(r"\{\w+\}", "[^/]+", route)) for route in routes]
    assert "POST /v1/parse" in routes
    assert [each.pattern for each in patterns if not any(map(each.fullmatch, requests))] == []
