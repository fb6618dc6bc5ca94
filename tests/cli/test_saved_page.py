"""What --html writes. tests/ecosystem/browser/ opens it in a browser."""

import gzip
import json
import re
import resource
from html.parser import HTMLParser

import pytest

from support.command import run_command
from support.records import entry, example, example_of, ints, strings
from support.tfrecord import tfrecord

MARKUP = "</script><!--<script>&amp;"
RECORDS = [example(id=ints(2**63 - 1)), example_of(entry(MARKUP, strings(MARKUP)))]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.tags and self.tags[-1][1].get("id") == "report" and text.strip():
            assert not set(text) & set("<>&")
            self.report = json.loads(text)


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").write_bytes(tfrecord(RECORDS))
    return tmp_path / "data"


@pytest.fixture
def html(tmp_path):
    return tmp_path / "page.html"


def test_it_holds_the_keys_that_are_printed_and_the_records(binary, data, html):
    printed = run_command(binary, "inspect", "--json", "--html", html, data).json()
    report = Page(html).report
    assert [key["key"] for key in report["keys"]] == [key["key"] for key in printed["features"]]
    assert all("stats" in key for key in printed["features"])
    values = [first["fields"][0]["features"][0]["values"] for first in report["first_records"]]
    assert values == [[str(2**63 - 1)], [{"kind": "text", "size": len(MARKUP), "start": MARKUP}]]


def test_validate_saves_its_report_and_spares_its_inputs(binary, data, html, tmp_path):
    schema, baseline = tmp_path / "schema.pbtxt", tmp_path / "old"
    schema.write_text('feature { name: "id" type: INT }')
    baseline.write_bytes(tfrecord([example(id=ints(1))]))
    command = ("validate", "--schema", schema, "--baseline", baseline, "--json", data, "--html")
    printed = run_command(binary, *command, html, status=1).json()
    report = Page(html).report
    (anomalies,) = (group["problems"] for group in report["problems"] if group["name"] == "schema")
    assert [each["message"] for each in anomalies] == [
        each["message"] for each in printed["anomalies"]
    ]
    assert (report["drift"], report["baseline"]["records"]) == (printed["drift"], 1)
    assert {first["record"] for first in report["first_records"]} == {0, 1}
    for path in (schema, baseline, data):
        run_command(binary, *command, path, status=2)


def test_it_needs_no_other_file_and_runs_only_its_own_code(binary, data, html):
    run_command(binary, "inspect", "--html", html, data)
    tags = Page(html).tags
    (policy,) = (about["content"] for _, about in tags if "http-equiv" in about)
    (nonce,) = re.findall(r"^default-src 'none';.* script-src 'nonce-(\w{32})';", policy)
    code = [about for tag, about in tags if tag in ("script", "style") and "id" not in about]
    assert [about["nonce"] for about in code] == [nonce] * 3
    links = [about.get("href") or about.get("src") for _, about in tags]
    assert all(link.startswith("data:") for link in links if link)


def test_it_depends_on_the_records_alone(binary, data, html):
    def saved(threads, records):
        arguments = ("inspect", "--html", html, "--threads", threads, "-")
        run_command(binary, *arguments, input=tfrecord(records))
        return html.read_text()

    many = [example(id=ints(i % 200)) for i in range(20_000)]
    page = saved(1, many)
    assert [first["record"] for first in Page(html).report["first_records"]] == list(range(100))
    assert page == saved(3, many)
    assert re.search(r"nonce-\w+", page)[0] not in saved(1, RECORDS)


def test_it_is_saved_when_the_data_is_bad(binary, data, html):
    data.write_bytes(data.read_bytes()[:-1])
    run_command(binary, "inspect", "--html", html, data, status=1)
    assert Page(html).report["problems"][0]["count"] == 1


def test_a_failure_leaves_every_file_as_it_was(binary, data, html, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    html.write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run_command(binary, "inspect", "--html", html, data, status=1, preexec_fn=limit_file_size)
    run_command(binary, "inspect", "--html", data, data, status=2)
    run_command(binary, "inspect", "--html", tmp_path / "no/page.html", data, status=1)
    assert "needs a file" in run_command(binary, "inspect", "--html", "-", data, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_page_with_no_name_does_not_replace_the_first_shard(binary, data, tmp_path, pack):
    content = pack(tfrecord(RECORDS))
    (first := tmp_path / "first").write_bytes(content)
    refusal = run_command(binary, "inspect", "--html", first, data, status=2).stderr
    assert "looks like a record file" in refusal
    assert first.read_bytes() == content


def test_a_page_replaces_an_empty_file_and_an_earlier_page(binary, data, html):
    html.touch()
    for count in (1, 2):
        run_command(binary, "inspect", "--html", html, *[data] * count)
        assert Page(html).report["records"] == 2 * count
