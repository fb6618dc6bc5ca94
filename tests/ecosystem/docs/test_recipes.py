"""Runs the pages whose examples need TensorFlow, Arrow, Spark or another language."""

import pytest

from support.examples import run_page
from support.manual import pages_that_need, text_of


@pytest.mark.usefixtures("binary")
@pytest.mark.parametrize("page", pages_that_need("ecosystem"))
def test_examples_give_what_the_page_shows(page, request):
    if "pyspark" in text_of(page) or "exampled.spark" in text_of(page):
        request.getfixturevalue("spark")
    run_page(page)
