"""Reads the manual's pages and their examples. tests/README.md has the conventions."""

from __future__ import annotations

import re
from dataclasses import dataclass

from support import ROOT

PAGES = [
    "README.md",
    "python/README.md",
    *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md")),
]

PROGRAMS = ("sh", "python", "js", "java", "go")
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>file|test|not run): (?P<value>.*) -->\n\n?)?"
    r"```(?P<language>\w*)\n(?P<code>(?:.*\n)*?)```$",
    re.MULTILINE,
)


@dataclass
class Block:
    """A fenced block, with the comment before it and the block of output after it."""

    place: str  # PAGE:LINE
    language: str
    code: str
    output: str | None = None
    file: str | None = None  # The name to save it under.
    test: str | None = None  # PATH::FUNCTION of the test that runs it in place of the runner.
    not_run: str | None = None  # Why this text is no example.


def text_of(page: str) -> str:
    return (ROOT / page).read_text()


def blocks_of(page: str) -> list[Block]:
    text, end = text_of(page), 0
    blocks: list[Block] = []
    for found in BLOCK.finditer(text):
        follows_program = (
            blocks
            and blocks[-1].language in (*PROGRAMS, "c")
            and blocks[-1].output is None
            and not text[end : found.start()].strip()
        )
        if follows_program and found["language"] in ("text", "json") and not found["mark"]:
            blocks[-1].output = found["code"]
        else:
            line = text.count("\n", 0, found.start("language")) + 1
            marks = {found["mark"].replace(" ", "_"): found["value"]} if found["mark"] else {}
            blocks.append(Block(f"{page}:{line}", found["language"], found["code"], **marks))
        end = found.end()
    return blocks


def blocks_for(page: str, test: str) -> list[Block]:
    """The blocks of a page that are marked for the test function of this name."""
    blocks = [block for block in blocks_of(page) if (block.test or "").endswith(f"::{test}")]
    assert blocks, f"{page} has no block for {test}"
    return blocks


def needs_of(page: str) -> str:
    """What the page's examples need: "build", unless a comment says "ecosystem" or "pytorch"."""
    found = re.search(r"^<!-- needs: (.*) -->$", text_of(page), re.MULTILINE)
    return found[1] if found else "build"


def pages_that_need(needs: str) -> list[str]:
    return [page for page in PAGES if needs_of(page) == needs]


def shows(shown: str, printed: str) -> bool:
    """Whether a page's output is what was printed, but for added white space and `...`."""

    def pattern(part: str) -> str:
        # Only white space between two words must have been printed.
        runs = re.split(r"(?<=\w)\s+(?=\w)", part)
        return r"\s+".join(r"\s*".join(map(re.escape, run.split())) for run in runs)

    return bool(re.fullmatch(".*".join(map(pattern, shown.split("..."))), printed.strip(), re.S))
