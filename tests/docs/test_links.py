"""Every relative link in the documents leads to a file, and to a heading if it names one."""

import re

import pytest

from support import ROOT

PAGES = [
    path
    for pattern in ("*.md", "docs/**/*.md", "python/*.md", "tests/**/*.md")
    for path in sorted(ROOT.glob(pattern))
]
CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'(?:\]\(|\bsrc(?:set)?=")(?!\w+:)([^)"#\s]*)#?([^)"\s]*)')


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def links(page):
    """Each link's file and anchor."""
    found = LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_lists_every_page():
    listed = {target for target, _ in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/**/*.md")) - listed == set()
