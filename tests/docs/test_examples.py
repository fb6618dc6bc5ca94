"""Every example of the manual is run by a test, and gives what its page shows."""

import re

import pytest

from support import ROOT
from support.examples import run_blocks, run_page, steps_of
from support.manual import (
    BLOCK,
    PAGES,
    PROGRAMS,
    blocks_for,
    blocks_of,
    needs_of,
    pages_that_need,
    shows,
    text_of,
)
from support.records import example, ints
from support.riegeli import array_record


@pytest.mark.usefixtures("binary")
@pytest.mark.parametrize("page", pages_that_need("build"))
def test_examples_give_what_the_page_shows(page):
    run_page(page)


@pytest.mark.usefixtures("binary")
def test_converting_an_array_record_file():
    blocks = blocks_for("docs/reference/formats.md", "test_converting_an_array_record_file")
    run_blocks(blocks, {"train.array_record": array_record([example(id=ints(1))] * 3)})


@pytest.mark.parametrize("page", PAGES)
def test_every_block_has_a_test(page):
    assert needs_of(page) in ("build", "ecosystem", "pytorch")
    blocks = blocks_of(page)
    for index, block in enumerate(blocks):
        if block.test:
            path, _, function = block.test.partition("::")
            source = (ROOT / path).read_text()
            assert f"def {function}(" in source, f"{block.place}: there is no such test"
            assert page in source, f"{block.place}: {path} does not read this page"
        elif block.file:
            is_used = any(block.file in later.code for later in blocks[index + 1 :])
            assert is_used, f"{block.place}: no later block uses {block.file}"
        elif block.not_run:
            assert block.language == "text", f"{block.place}: code must be run"
        else:
            assert block.language in ("console", "json", *PROGRAMS), f"nothing runs {block.place}"


@pytest.mark.parametrize("page", PAGES)
def test_no_block_or_mark_escapes_the_runner(page):
    prose = BLOCK.sub("BLOCK", text_of(page))
    assert not re.findall(r"\n\n(?: {4}|\t).*", prose), "fence this indented block"
    assert not re.findall(r"^\s*(?:```|~~~).*", prose, re.MULTILINE), "a fence starts its line"
    assert not re.findall(r"<!-- (?!needs: ).*", prose), "this comment marks no block"


def test_output_may_be_wrapped_or_elided_but_not_changed():
    assert shows('{"a": 1,\n "b": ...}\n', '{"a":1,"b":[2]}\n')
    assert shows("first\n...\nlast\n", "first\nsecond\nlast\n")
    assert not shows("12", "1 2")
    assert not shows("1 2", "12")
    assert not shows("first", "first\nsecond\n")
    assert not shows("", "a warning\n")


def test_a_command_may_take_several_lines():
    console = "$ a \\\n  b\none\n$ c '\n'\n$ cat <<END\nit's\nEND\ntwo\n"
    assert list(steps_of(console)) == [
        ("a \\\n  b\n", "one\n"),
        ("c '\n'\n", ""),
        ("cat <<END\nit's\nEND\n", "two\n"),
    ]
