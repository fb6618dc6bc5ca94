"""The examples of the README and of docs/reference/specs.md give what those pages show."""

import json
import re
import subprocess

import pytest

from support import ROOT
from support.client import TIMEOUT_SECONDS, json_request
from support.daemon import Daemon
from support.manual import UNCONVERTED
from support.records import example, ints, strings

FEATURE_AND_RESULT = re.compile(r'^    "v": (\{.*\})\n\n    (.*)$', re.MULTILINE)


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


@pytest.mark.skipif("docs/reference/specs.md" not in UNCONVERTED, reason="test_examples.py runs it")
def test_each_kind_of_feature(binary):
    page = (ROOT / "docs/reference/specs.md").read_text()
    lists = json.loads(re.search(r'^    (\{"v": \[.*)\n    \{\}$', page, re.MULTILINE)[1])
    features = {key: ints(*values) for key, values in lists.items()}
    features["b"] = strings(bytes.fromhex(re.search(r"the one string `(.*?)`", page)[1]))
    records = [example(**features), example()]
    examples = FEATURE_AND_RESULT.findall(page)
    assert len(examples) == page.count('    "v": {')
    with Daemon(binary) as daemon:
        for feature, shown in examples:
            request = json_request(records, spec={"features": {"v": json.loads(feature)}})
            output = daemon.post("/v1/parse", request).json()["outputs"]["v"]
            for member, value in (part.split(" ", 1) for part in shown.split("   ")):
                assert output[member] == json.loads(value), feature
