"""Runs the pages whose examples need TensorFlow, Arrow, Spark or another language."""

import pytest

from support.examples import run_page
from support.manual import UNCONVERTED, pages_that_need, text_of

NAMES = "writing", "inference-protocol"
FORMER = [page for name in NAMES if (page := f"docs/reference/{name}.md") in UNCONVERTED]


@pytest.mark.usefixtures("binary")
@pytest.mark.parametrize("page", pages_that_need("ecosystem") + FORMER)
def test_examples_give_what_the_page_shows(page, request):
    if "pyspark" in text_of(page) or "exampled.spark" in text_of(page):
        request.getfixturevalue("spark")
    run_page(page)
