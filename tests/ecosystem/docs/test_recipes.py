"""Runs the code in the manual's pages, in order, against the demo configuration.

A `text` block holds what the block before it prints.
"""

import os
import re
import subprocess
import sys

import pytest

from support import ROOT
from support.daemon import Daemon

BLOCK = re.compile(r"^```(python|sh|js|java|go)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
RUNNERS = {
    "sh": ("bash", "-eu", "recipe.sh"),
    "js": ("node", "recipe.mjs"),
    "java": (f"{sys.prefix}/lib/jvm/bin/java", "Recipe.java"),
    "go": ("go", "run", "recipe.go"),
}


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize(
    "page",
    ["python.md", "sampling.md", "images.md", "recipes.md", "writing.md", "inference-protocol.md"],
)
def test_code_prints_what_the_page_says(binary, page, tmp_path, monkeypatch, capsys):
    for folder in "config", "proto", "tests":
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    # Go takes this folder as the module "recipe", and protobuf from Debian, with no download.
    (tmp_path / "go/src").mkdir(parents=True)
    (tmp_path / "go/src/recipe").symlink_to(tmp_path)
    monkeypatch.setenv("GOPATH", f"{tmp_path}/go:/usr/share/gocode")
    monkeypatch.setenv("GO111MODULE", "off")
    monkeypatch.setenv("PATH", str(binary.parent), prepend=os.pathsep)
    with Daemon(binary, "--config", "config/exampled.json") as daemon:
        text = (
            (ROOT / "docs/reference" / page).read_text().replace("127.0.0.1:8080", daemon.address)
        )
        blocks, names = BLOCK.findall(text), {}
        assert blocks
        for language, code, expected in blocks:
            if language == "python":
                exec(code, names)
                printed = capsys.readouterr().out
            else:
                (tmp_path / RUNNERS[language][-1]).write_text(code)
                printed = subprocess.check_output(RUNNERS[language], text=True)
            assert printed.split() == expected.split(), code
