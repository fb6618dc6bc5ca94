"""The routes behind the page. tests/ecosystem/browser/ has it in a browser."""

import gzip
import json
import random
import re

import pytest

from support import ROOT
from support.client import TFRECORD
from support.daemon import Daemon
from support.multipart import MULTIPART, form
from support.records import example, ints, strings
from support.tfrecord import tfrecord


@pytest.fixture(scope="module")
def daemon(binary):
    with Daemon(binary, "--config", ROOT / "config/exampled.json") as daemon:
        yield daemon


def report_on(daemon, body, query=""):
    reply = daemon.post(f"/ui/report{query}", body, TFRECORD)
    assert reply.status == 200, reply.body
    return reply.json()


def test_every_file_is_served_as_it_is_and_with_no_token(binary, tmp_path):
    (tmp_path / "token").write_text("sesame")
    types = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
    with Daemon(binary, "--token-file", tmp_path / "token") as guarded:
        for path in (ROOT / "ui/page").iterdir():
            reply = guarded.get("/ui" if path.name == "index.html" else f"/ui/{path.name}")
            assert reply.body == path.read_bytes()
            assert reply.headers.get_content_type() == types[path.suffix]
        assert guarded.post("/ui/report", b"", TFRECORD).status == 401
        assert guarded.get("/ui/report").status == 401


def test_a_slash_leads_to_the_page(daemon):
    reply = daemon.get("/ui/")
    assert (reply.status, reply.headers["Location"]) == (308, "../ui")


def test_the_policy_allows_nothing_from_elsewhere_and_nothing_inline(daemon):
    headers = daemon.get("/ui").headers
    policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["trusted-types"] == "'none'"
    assert policy.pop("img-src") == "data:"
    assert set(policy.values()) == {"'none'", "'self'", "'script'"}
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_the_page_links_every_style_sheet_in_the_order_of_a_saved_page(daemon):
    linked = re.findall(r'"ui/(\w+\.css)"', daemon.get("/ui").body.decode())
    assert linked == sorted(path.name for path in (ROOT / "ui/page").glob("*.css"))


@pytest.mark.parametrize("name", ["nothing.js", "..", "main", "..%2Fassets.c"])
def test_no_other_file_is_served(daemon, name):
    assert daemon.get(f"/ui/{name}").status == 404


def test_the_report_has_the_first_hundred_records_and_marks_damage(daemon):
    body = bytearray(tfrecord(example(id=ints(2**63 - 1 - i)) for i in range(300)))
    body[len(body) // 300 + 14] ^= 1
    first = report_on(daemon, bytes(body))["first_records"]
    assert [each["record"] for each in first] == list(range(100))
    assert first[0]["fields"][0]["features"][0]["values"] == [str(2**63 - 1)]
    assert first[1].keys() == {"record", "damage"}


def test_the_first_records_are_bounded_in_bytes(daemon):
    large, huge = example(text=strings("a" * 2**20)), example(text=strings("a" * 2**23))
    report = report_on(daemon, tfrecord([huge] + [large] * 6))
    assert report["records"] == 7
    assert ["is_brief" not in each for each in report["first_records"]] == [False] + [True] * 4
    assert report["first_records"][0]["size"] == len(huge)


def test_a_baseline_leads_the_files_and_each_has_its_own_compression(daemon):
    old, new = tfrecord([example(old=ints(1))] * 3), tfrecord([example(new=ints(2))] * 2)
    body = form({"old": gzip.compress(old), "older": old, "a": new, "empty": b"", "b": new})
    report = daemon.post("/ui/report?baseline_files=2", body, MULTIPART).json()
    assert [file["records"] for file in report["files"]] == [2, 0, 2]
    assert [each["file"] for each in report["first_records"]] == ["a", "a", "b", "b"]
    assert report["baseline"]["records"] == 6


def test_a_failure_names_the_input_at_fault(daemon):
    good, bad = tfrecord([example(a=ints(1))]), b"PAR1" + bytes(600)
    for files, query, blamed in (
        ({"bad": bad, "good": good}, "baseline_files=1", "baseline"),
        ({"good": good, "bad": bad}, "baseline_files=1", "files"),
        ({"good": good}, "spec=renamed", "schema"),
    ):
        reply = daemon.post(f"/ui/report?{query}", form(files), MULTIPART)
        assert reply.status >= 400
        assert reply.headers["Exampled-Input"] == blamed
        assert reply.error.get("file", "bad") == "bad"


def test_an_upload_is_a_stream_unless_streams_are_off(binary):
    body = tfrecord([example(a=strings("a" * 1000))] * 100)
    listing = {"entries": [{"path": "a", "size": len(body)}]}
    with Daemon(binary, "--max-body-bytes", "64KiB") as daemon:
        assert report_on(daemon, body)["files"][0]["records"] == 100
        assert daemon.post("/ui/files", listing).status == 200
    with Daemon(binary, "--max-body-bytes", "64KiB", "--max-stream-bytes", "0") as daemon:
        assert daemon.get("/ui/source").json()["max_bytes"] == 64 << 10
        assert report_on(daemon, body[: len(body) // 2])["files"][0]["records"] == 50
        assert "max_body_bytes" in daemon.post("/ui/files", listing).error["message"]


def resolve(daemon, paths, **members):
    """Returns the reply, with the files as their paths. `paths` may give each its text."""
    texts = paths if isinstance(paths, dict) else dict.fromkeys(paths)
    entries = [{"path": path, "size": 9, "text": text} for path, text in texts.items()]
    reply = daemon.post("/ui/files", {"entries": entries, **members}).json()
    return reply | {"files": [entries[number]["path"] for number in reply.get("files", [])]}


@pytest.mark.parametrize(
    ("dropped", "taken"),
    [
        (["b", "a", "a.index", "_SUCCESS", "notes.txt"], ["a", "b"]),
        (["d/x/2", "d/x-1", "d/.hidden/3", "d/x/1"], ["d/x-1", "d/x/1", "d/x/2"]),
        (["e/1", "d/1", "top"], ["d/1", "e/1", "top"]),
        (["_alone.txt"], ["_alone.txt"]),
        (["*"], ["*"]),
    ],
)
def test_dropped_files_are_chosen_as_in_a_folder(daemon, dropped, taken):
    assert resolve(daemon, dropped) == {"files": taken, "splits": [], "split": None, "warnings": []}


def test_a_lone_shard_is_said_to_be_one_of_several(daemon):
    (warning,) = resolve(daemon, ["train-00001-of-00003"])["warnings"]
    assert "1 of 3 shards" in warning


@pytest.mark.parametrize("folder", ["", "toy/1.0.0/"])
def test_a_tfds_folder_offers_its_splits(daemon, folder):
    splits = [{"name": name, "shardLengths": ["1"]} for name in ("test", "train")]
    shards = {name: f"{folder}toy-{name}.tfrecord-00000-of-00001" for name in ("test", "train")}
    files = dict.fromkeys([*shards.values(), f"{folder}features.json"])
    files[f"{folder}dataset_info.json"] = json.dumps({"name": "toy", "splits": splits})
    for asked, split in ((None, "train"), ("test", "test")):
        found = resolve(daemon, files, split=asked)
        assert (found["files"], found["split"]) == ([shards[split]], split)
        assert found["splits"] == ["test", "train"]
    assert 'no split "dev"' in resolve(daemon, files, split="dev")["error"]["message"]
    assert "whole files" in resolve(daemon, files, split="train[:1]")["error"]["message"]


@pytest.mark.parametrize(
    ("listing", "words"),
    [
        ({}, '"entries"'),
        ({"entries": [{"path": "/a", "size": 1}]}, "a relative path"),
        ({"entries": [{"path": "a", "size": -1}]}, "a whole number"),
        ({"entries": [{"path": "a", "size": 1}] * 2}, "two of the files"),
        ({"entries": [{"path": "d/dataset_info.json", "size": 1}]}, 'no "text"'),
        ({"entries": [{"path": "d/a.txt", "size": 1}]}, "holds no record files"),
    ],
)
def test_bad_listings_are_refused(daemon, listing, words):
    reply = daemon.post("/ui/files", listing)
    assert reply.status == 400
    assert words in reply.error["message"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("report?baseline_files=1", "leaves none of the files"),
        ("report?baseline_files=-1", "must be a whole number"),
        ("records?offset=" + "9" * 19, "must be a whole number"),
        ("records?from=", "must be a whole number"),
        ("report?spec=demo&spec=demo", "repeated"),
        ("report?from=1", "unknown option"),
        ("faults?to=1", "add ?code="),
        ("faults?to=1&code=too_rare", "not one that this report can have"),
        ("faults?code=damage&kind=5", "the kind of"),
        ("faults?code=damage&section=a", "feature_lists"),
    ],
)
def test_bad_options_are_refused(daemon, call, words):
    reply = daemon.post(f"/ui/{call}", tfrecord([example()]), TFRECORD)
    assert reply.status == 400
    assert words in reply.error["message"]


def test_any_listing_gives_only_its_own_entries(daemon):
    draw = random.Random(0)
    parts = ["a", "a", "b", "", ".", "..", "*", "-", "s3:", "a@2", "a?b", "a-00000-of-00002"]
    for _ in range(300):
        paths = {
            "/".join(draw.choices(parts, k=draw.randint(1, 3))) for _ in range(draw.randint(1, 5))
        }
        reply = daemon.post(
            "/ui/files", {"entries": [{"path": p, "size": 1} for p in sorted(paths)]}
        )
        assert reply.status in (200, 400), (paths, reply.body)
        assert set(reply.json().get("files", [])) <= set(range(len(paths)))
