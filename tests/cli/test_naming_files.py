"""Folders, patterns and NAME@N, wherever a record file is taken."""

import gzip
import os
from pathlib import Path

import pytest

from support.command import ids
from support.records import example, ints
from support.tfrecord import tfrecord

CSV = "id,name,age\n" + "1,ann,31\n" * 5
SIDE_FILES = [
    "a.json",
    "a.txt",
    "a.index",
    "a.idx",
    "a.tfindex",
    "a._COPYING_",
    "FeatureStats.pb",
    "asset_map",
    "a.pbtxt",
    "a.md",
    "_SUCCESS",
    ".a.crc",
]


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def numbered(*numbers):
    return tfrecord(example(id=ints(n)) for n in numbers)


def put_in_order(*paths):
    """Each holds one record, whose id is its place."""
    for number, path in reversed(list(enumerate(paths))):
        put(path, numbered(number))


@pytest.mark.parametrize("name", ["d", "d/", "d/*", "d/**", "[d]", "*/"])
def test_a_folder_is_its_record_files_in_the_order_of_bytes(exampled, name):
    put_in_order("d/B", "d/a-1", "d/a/z", "d/b.json/c", "d/p10", "d/p2", "d/é")
    put("d/z.gz", b"")
    for side in [*SIDE_FILES, "_temporary/0", ".git/x", "a/README.md"]:
        put(f"d/{side}", CSV)
    outcome = exampled("parse", name)
    assert (ids(outcome), outcome.stderr) == (list(range(7)), "")
    assert exampled("inspect", "--json", name).json()["records"] == 7
    assert list(exampled("spec", name).json()["features"]) == ["id"]


@pytest.mark.parametrize(
    ("name", "content", "look"),
    [
        ("table.csv", CSV, "CSV"),
        ("x.tfrecord", "version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        ("weights", bytes(range(200)), "binary data"),
    ],
)
def test_another_kind_of_file_in_a_folder_is_named(exampled, name, content, look):
    put("d/a", numbered(0))
    put(f"d/{name}", content)
    outcome = exampled("parse", "--on-error", "skip", "d", status=2)
    assert outcome.stdout == b""
    assert f'"d/{name}" in it is not a TFRecord file: it looks like {look}' in outcome.stderr


@pytest.mark.parametrize(("name", "size"), [("a", 12), ("a.tfrecord", 20)])
def test_a_damaged_first_header_is_damage(exampled, name, size):
    put(f"d/{name}", b"\1" * size + numbered(0, 1, 2)[size:])
    assert f'"d/{name}", offset 0' in exampled("parse", "d", status=1).stderr
    assert ids(exampled("parse", "--on-error", "skip", "d")) == [1, 2]


def test_a_folder_with_no_records_is_an_error(exampled):
    put("d/_SUCCESS", "")
    assert '"d" holds no record files' in exampled("inspect", "d", status=2).stderr


@pytest.mark.parametrize("name", ["d", "d/**/x"])
def test_links_are_followed_to_each_folder_once(exampled, name):
    put_in_order("elsewhere/x", "d/b/x")
    Path("d/a").symlink_to("../elsewhere")
    Path("d/b/loop").symlink_to("..")
    Path("d/latest").symlink_to("b")
    Path("d/.self").symlink_to(".self")
    outcome = exampled("parse", name)
    assert ids(outcome) == [0, 1]
    loop, latest = outcome.stderr.splitlines()
    assert '"d/b/loop" is the same folder as "d' in loop
    assert '"d/latest" is the same folder as "d/b"' in latest


@pytest.mark.parametrize("name", ["d", "d/*"])
@pytest.mark.parametrize(("target", "words"), [("absent", "link to nothing"), ("b", "levels")])
def test_a_broken_link_is_named(exampled, name, target, words):
    put_in_order("d/a")
    Path("d/b").symlink_to(target)
    message = exampled("parse", name, status=1).stderr
    assert '"d/b"' in message
    assert words in message


def test_a_pipe_in_a_folder_is_not_waited_for(exampled):
    put_in_order("d/a")
    os.mkfifo("d/pipe")
    message = exampled("inspect", "d", status=2).stderr
    assert '"d/pipe" in it is not a TFRecord file: it is a pipe' in message


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("t-?", [4, 5]),
        ("t-[!0]", [5]),
        ("_*", [0]),
        ("d/*/x", [1, 3]),
        ("**/x", [1, 2, 3, 6]),
        ("d/**/**/x", [1, 2, 3]),
        ("d/**/*", [1, 2, 3]),
        ("y[1]/*", [8]),
        ("y[1]/z", [8]),
    ],
)
def test_patterns(exampled, pattern, expected):
    put_in_order("_t", "d/a/x", "d/b/c/x", "d/b/x", "t-0", "t-1", "x", "y1/w", "y[1]/z")
    assert ids(exampled("parse", Path.cwd() / pattern)) == expected
    outcome = exampled("parse", pattern)
    assert (ids(outcome), outcome.stderr) == (expected, "")


@pytest.mark.parametrize(
    ("pattern", "words"),
    [("b*", "no file matches"), ("absent/*", "no file matches"), ("a*", 'such as "a.json"')],
)
def test_no_match_is_an_error(exampled, pattern, words):
    put("a.json", numbered(0))
    assert words in exampled("parse", pattern, status=1).stderr


def test_a_name_that_exists_is_that_file(exampled):
    put_in_order("a*", "a@1", "_a.json", "s3:/b/c", "ab", "a-00000-of-00001")
    assert ids(exampled("parse", "a*", "a@1", "_a.json", "s3://b/c", "a*")) == [0, 1, 2, 3, 0]


@pytest.mark.parametrize("suffix", ["", ".tfrecord.gz"])
def test_shards(exampled, suffix):
    paths = [f"me@2/train-{n:05}-of-00003{suffix}" for n in range(3)]
    for number, path in enumerate(paths):
        put(path, gzip.compress(numbered(number)))
    outcome = exampled("parse", f"me@2/train@3{suffix}")
    assert (ids(outcome), outcome.stderr) == ([0, 1, 2], "")
    Path(paths[1]).unlink()
    outcome = exampled("parse", f"me@2/train@3{suffix}", status=1)
    assert outcome.stdout == b""
    assert f'"{paths[1]}" is missing' in outcome.stderr


@pytest.mark.parametrize("count", [0, 100_000, 10**30])
def test_impossible_counts_of_shards(exampled, count):
    assert "from 1 to 99999 shards" in exampled("parse", f"a@{count}", status=2).stderr


@pytest.mark.parametrize(
    ("indexes", "warning"),
    [
        ([0, 1, 2], None),
        ([1, 2, 3], None),
        ([0, 2, 2], 'only 2 of 3 shards; the first one missing is "a-00001-of-00003"'),
        ([1, 3], 'only 2 of 3 shards; the first one missing is "a-00002-of-00003"'),
        ([1], 'only 1 of 3 shards; the first one missing is "a-00000-of-00003"'),
    ],
)
def test_missing_shards_draw_a_warning(exampled, indexes, warning):
    paths = [f"a-{n:05}-of-00003" for n in indexes]
    put_in_order(*paths)
    assert exampled("parse", *paths).stderr == (f"exampled: reading {warning}\n" if warning else "")


def test_each_set_draws_one_warning(exampled):
    put_in_order(*(f"d/{name}-{n:05}-of-00009" for name in ("a", "b", "c/a") for n in (0, 1)))
    for command in ("parse", "inspect", "spec"):
        assert exampled(command, "d/**/*-of-*").stderr.count("only 2 of 9 shards") == 3
    assert exampled("parse", "--on-error", "skip", "d").stderr.count("only 2 of 9 shards") == 3
    assert "lacks 21 of 27 shards" in exampled("parse", "d", status=1).stderr
    assert "only 2 of 9" in exampled("inspect", "--spec", "d/a*", "-", input=b"", status=1).stderr


@pytest.mark.parametrize("name", ["d", "d/e/a@4", "d/*"])
def test_every_command_refuses_a_set_that_lacks_shards(exampled, name):
    put_in_order("d/e/a-00000-of-00004", "d/e/a-00002-of-00004")
    put("schema.pbtxt", 'feature { name: "id" type: INT }')
    commands = ["parse", "inspect", "count", "spec", "index", "show", "copy --output out"]
    commands += ["validate --schema schema.pbtxt", "validate --schema schema.pbtxt - --baseline"]
    for command in commands:
        outcome = exampled(*command.split(), name, status=1, input=b"")
        assert 'lacks 2 of 4 shards: "d/e/a-00001-of-00004" is missing' in outcome.stderr
        assert outcome.stdout == b""
    assert "lacks 2 of 4" in exampled("parse", "--spec", name, "-", status=2, input=b"").stderr

    outcome = exampled("parse", "--on-error", "skip", name)
    assert (ids(outcome), outcome.stderr.count("reading only 2 of 4 shards")) == ([0, 1], 1)
    exampled("copy", "--on-error", "skip", "--output", "out", name)
    assert Path("out").read_bytes() == numbered(0, 1)


def test_skipping_needs_a_shard_at_hand(exampled):
    assert "lacks 4 of 4" in exampled("parse", "--on-error", "skip", "a@4", status=1).stderr


@pytest.mark.parametrize(
    "names",
    [
        ["a-001-of-003", "a-002-of-003", "a-003-of-003"],
        ["a-0-of-3.tfrec", "a-1-of-3.tfrec", "a-2-of-3.tfrec"],
        ["a-00000-of-00003-5f0c", "a-00001-of-00003-9a1b", "a-00002-of-00003-77e2"],
        ["a-00000-of-00003", "a-00001-of-00003.gz", "a-00002-of-00003"],
        ["a-00000-of-00002.x", "a-00000-of-00002.y", "a-00001-of-00002.x", "a-00001-of-00002.y"],
    ],
)
def test_sets_of_other_writers(exampled, names):
    put_in_order(*(f"d/{name}" for name in names))
    outcome = exampled("parse", "d")
    assert (ids(outcome), outcome.stderr) == ([*range(len(names))], "")
    Path("d", names[1]).unlink()
    assert f"lacks 1 of {len(names)} shards" in exampled("parse", "d", status=1).stderr


@pytest.mark.parametrize("name", ["d", "d/a-*"])
@pytest.mark.parametrize("other", ["00000-of-00001", "00002-of-00003.gz", "00001-of-00002.gz"])
def test_two_sets_of_one_name_are_not_read_together(exampled, name, other):
    put_in_order("d/a-00000-of-00002", "d/a-00001-of-00002", f"d/a-{other}")
    message = exampled("parse", "--on-error", "skip", name, status=2).stderr
    assert "two sets of shards" in message
    assert f'"d/a-{other}"' in message
    assert ids(exampled("parse", "d/a@2", f"d/a-{other}")) == [0, 1, 2]


@pytest.mark.parametrize("name", ["d", "d/*"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_that_links_lead_to_is_read_once(exampled, name, link):
    put_in_order("d/t-00000-of-00002", "d/u")
    link(Path("d/u").resolve(), "d/v")
    link(Path("d/t-00000-of-00002").resolve(), "d/latest")
    link(Path("d/t-00000-of-00002").resolve(), "d/t-00001-of-00002")  # An equal shard in a cache.
    outcome = exampled("parse", name)
    assert ids(outcome) == [0, 0, 1]
    latest, other = outcome.stderr.splitlines()
    assert '"d/latest" is the same file as "d/t-00000-of-00002"' in latest
    assert '"d/v" is the same file as "d/u"' in other


@pytest.mark.parametrize("name", ["d", "d/*", "d/**/*"])
def test_unfinished_writes_and_models_are_not_data(exampled, name):
    put_in_order("d/_day=1/a", "d/assets/a", "d/model/beside")
    for folder in (
        "beam-temp-a-5f0c",
        "tftransform_tmp",
        "incomplete.A1B2C3_1.0",
        "1.incompleteA1B2C3",
    ):
        put(f"d/{folder}/a", numbered(9))
    for part in "saved_model.pb", "fingerprint.pb", "variables/variables.data-00000-of-00001":
        put(f"d/model/{part}", b"\x08\x01")
    put("d/model/assets.extra/tf_serving_warmup_requests", numbered(9))
    put("d/model/assets/vocabulary.tfrecord", numbered(9))
    put("d/_rate=1", CSV)
    assert ids(exampled("parse", name)) == [0, 1, 2]
    assert ids(exampled("parse", "d/beam-temp-*", "d/*/assets.extra/*")) == [9, 9]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("{b,a}", [0, 1, 2]),
        ("{a,b}/x", [0, 2]),
        ("{a/{x,y},a/x}", [0, 1]),
        ("{a,b}/[x]", [0, 2]),
        ("*/{y}", [1]),
        ("{c,d}/*", [3]),
    ],
)
def test_braces(exampled, pattern, expected):
    put_in_order("a/x", "a/y", "b/x", "{c,d}/x", "c/x")
    outcome = exampled("parse", pattern)
    assert (ids(outcome), outcome.stderr) == (expected, "")


def test_braces_that_match_nothing_or_too_much(exampled):
    put_in_order("a")
    assert exampled("parse", "{a,b}").stderr == 'exampled: no file matches "b"\n'
    assert "no file matches the pattern" in exampled("parse", "{b,c}", status=1).stderr
    for pattern in "a" + "{,}" * 20, "a" + "{}" * 1000:
        assert "pairs of braces" in exampled("parse", pattern, status=1).stderr


def test_the_tfrecord_packages_index_is_used_and_kept_true(exampled):
    put("d/a.tfrecord", numbered(0))
    put("d/a.tfindex", f"0 {len(numbered(0))}\n")
    assert exampled("count", "d").stdout == b"1\n"
    put("d/a.tfrecord", numbered(0, 1))
    assert '"d/a.tfindex" does not fit' in exampled("count", "d", status=1).stderr
    exampled("copy", "--output", "d/a.tfrecord", "-", input=numbered(0, 1, 2))
    assert exampled("count", "d").stdout == b"3\n"


@pytest.mark.parametrize("name", ["s3://bucket/train/", "gs://b/train-*", "https://b.invalid/a?x"])
def test_a_url_says_what_reads_it(exampled, name):
    put_in_order("a")
    for arguments in (["parse", name], ["spec", name], ["parse", "--spec", name, "a"]):
        assert "only the Python package reads" in exampled(*arguments, status=2).stderr


@pytest.mark.parametrize("name", ["d", "d/a-*", "d/a@2"])
def test_a_spec_is_inferred_from_all_that_a_name_gives(exampled, name):
    put("d/a-00000-of-00002", numbered(0))
    put("d/a-00001-of-00002", tfrecord([example(id=ints(1), more=ints(2))]))
    assert exampled("parse", "--spec", name, "-", input=numbered(7)).json().keys() == {"id", "more"}
    put("d/a-00001-of-00002", numbered(1)[:-1])
    assert '"d/a-00001-of-00002"' in exampled("parse", "--spec", name, "d", status=2).stderr


def test_the_output_is_not_read_as_an_input(exampled):
    put_in_order("d/a", "d/b")
    exampled("parse", "--output", "d/out", "d")
    assert Path("d/out").read_text() == '{"id":0}\n{"id":1}\n'
    assert '"d/out"' in exampled("parse", "--output", "d/out", "d", status=2).stderr


@pytest.mark.parametrize("names", [["d"], ["d/*"], ["--spec", "d", "c"], ["--spec", "d/?", "c"]])
def test_the_output_overwrites_no_file_that_a_name_gives(exampled, names):
    put_in_order("d/a", "d/b", "c")
    assert "would overwrite" in exampled("parse", "--output", "d/b", *names, status=2).stderr
    assert Path("d/b").read_bytes() == numbered(1)
