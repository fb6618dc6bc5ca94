"""The manual, the manual page and the shell completion say what --help says."""

import re

import pytest

from support import ROOT
from support.manual import PAGES, text_of
from support.process import run

MANUAL = (ROOT / "packaging/exampled.1").read_text().replace("\\-", "-")
REFERENCE = "cli", "checking", "files", "writing"
MANUAL_FLAG = re.compile(r'^\.TP\n\.BI? (--[\w-]+)(?: " (.*)")?\n(.*)\.$', re.MULTILINE)
HELP_FLAG = re.compile(r"^  (--[\w-]+) ?(.*)\n +(.*)", re.MULTILINE)
COMPLETE = """
source "$1"
COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
_exampled "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


@pytest.fixture(scope="module")
def flags(binary):
    """For each command, the value and the description of each flag."""
    commands = re.findall(r"^  ([a-z]+) ", run(binary, "--help"), re.MULTILINE)
    assert {"serve", "parse"} <= set(commands)
    return {command: described(HELP_FLAG, run(binary, command, "--help")) for command in commands}


def described(pattern, text):
    return {flag: (value, description) for flag, value, description in pattern.findall(text)}


def tagged_flags(heading):
    section = re.search(rf"^\.S[SH] {heading}\n(.*?)^\.S[SH] ", MANUAL, re.MULTILINE | re.DOTALL)
    found = described(MANUAL_FLAG, section[1])
    return found | tagged_flags("SETTINGS") if "SETTINGS" in section[1] else found


def complete(binary, *words):
    return run(
        "bash", "-c", COMPLETE, "-", ROOT / "packaging/completion.bash", binary, *words
    ).split()


def test_manual_has_every_command_and_flag(flags):
    commands = re.findall(r"^\.SS (\w+)$", MANUAL, re.MULTILINE)
    assert {command: tagged_flags(command) for command in commands} == flags


def test_the_reference_names_every_command_and_flag(flags):
    """tests/http/test_configuration.py looks for the daemon's flags."""
    text = "".join(text_of(f"docs/reference/{name}.md") for name in REFERENCE)
    assert set(re.findall(r"^\| \[`(\w+)`\]", text_of("docs/reference/cli.md"), re.M)) == {*flags}
    wanted = {flag for name in flags.keys() - {"serve", "health"} for flag in flags[name]}
    assert set(re.findall(r"--\w[\w-]*", text)) == wanted | {"--help"}


@pytest.mark.parametrize("page", PAGES)
def test_a_page_gives_commands_only_their_own_flags(flags, page):
    for command, rest in re.findall(r"(?:exampled |`)(\w+) ([^`|\n]*)", text_of(page)):
        if command in flags:
            assert set(re.findall(r"(?<!\S)--\w[\w-]*", rest)) <= {*flags[command], "--help"}


def test_completes_commands_and_flags(binary, flags):
    assert set(complete(binary, "")) == {*flags, "--help", "--version"}
    for command, names in flags.items():
        assert set(complete(binary, command, "--")) == {*names, "--help"}


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ins"], ["inspect"]),
        (["parse", "--format", "j"], ["json", "jsonl"]),
        (["parse", "--format", "a"], ["arrow", "arrow-file"]),
        (["serve", "--log-format", "=", "t"], ["text"]),
        (["serve", "--log-format", "="], ["json", "text"]),
        (["serve", "--config", ""], []),  # Bash then offers files.
        (["nonsense", "--x"], []),
    ],
)
def test_completes_values(binary, words, offered):
    assert sorted(complete(binary, *words)) == offered
