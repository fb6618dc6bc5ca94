"""The files that spell the version out agree with the program."""

import re

from support import ROOT
from support.command import run_command


def test_the_changelog_and_the_manifests_have_the_programs_version(binary):
    _, version = run_command(binary, "--version").stdout.decode().split()
    assert version in re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)
    assert f"newTag: {version}\n" in (ROOT / "docker/kubernetes/kustomization.yaml").read_text()
