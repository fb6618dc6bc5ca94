"""exampled inspect."""

import gzip
import io
import json
import re
import wave
from pathlib import Path

from support.records import (
    NO_KIND,
    entry,
    example,
    example_of,
    floats,
    ints,
    sequence_example,
    steps,
    strings,
)
from support.tfrecord import HEADER_SIZE, frame, tfrecord

RECORDS = [
    example(age=ints(31), photo=strings(b"\xff\xd8\xff\xe0"), tags=strings("a", "bc"), x=ints(1)),
    example(age=NO_KIND, tags=strings(), x=floats(0.5, float("nan"))),
    example(age=ints(-2), tags=strings("d"), x=ints(3, 4, 5, 6, 7)),
]

TABLE = """\
"a": 3 Examples, compression: gzip

FEATURE  TYPE         PRESENT  NO KIND  EMPTY  LENGTH  VALUES                SAMPLE
age      int64           100%        1         1       -2 to 31              31
photo    string         33.3%                  1       jpeg of 4 bytes       0xffd8ffe0
tags     string          100%               1  0 to 2  text of 1 to 2 bytes  "a", "bc"
x        int64/float     100%                  1 to 5  1 to 7, 0.5, 1 NaN    1

An inferred spec leaves out:
  feature "x": it has more than one type (2 int64, 1 float)
"""


def test_the_table(exampled):
    Path("a").write_bytes(gzip.compress(tfrecord(RECORDS)))
    assert exampled("inspect", "a").stdout.decode() == TABLE


def test_the_json_report(exampled):
    report = exampled("inspect", "--json", "-", input=tfrecord(RECORDS)).json()
    age, photo, tags, x = report.pop("features")
    assert list(report.pop("spec")["features"]) == ["age", "photo", "tags"]
    assert report == {
        "records": 3,
        "record_type": "Example",
        "container": "tfrecord",
        "compression": "none",
        "feature_lists": [],
        "damaged_records": 0,
        "damage": [],
    }
    assert age == {
        "key": "age",
        "dtype": "int64",
        "dtype_counts": {"int64": 2},
        "present": 3,
        "no_kind": 1,
        "empty": 0,
        "length_range": [1, 1],
        "int64_range": [-2, 31],
        "sample": [31],
    }
    assert (photo["looks_like"], photo["sample"]) == ({"jpeg": 1}, [{"b64": "/9j/4A=="}])
    assert (tags["empty"], tags["bytes_range"]) == (1, [1, 2])
    assert (x["dtype"], x["float_range"], x["nan"]) == (None, [0.5, 0.5], 1)
    assert x["left_out"] == "it has more than one type"


def test_feature_lists_have_their_own_table(exampled):
    record = sequence_example({"user": ints(7)}, clicks=steps(ints(1, 2), ints(3)))
    Path("a").write_bytes(tfrecord([record]))
    Path("b").write_bytes(gzip.compress(tfrecord([record])))
    text = exampled("inspect", "a", "b").stdout.decode()
    assert text.startswith("2 files: 2 SequenceExamples, compression: mixed\n")
    assert re.search(r"\nFEATURE LIST .* STEPS .*\nclicks +int64 +100% +2 +1 to 2 ", text)


def test_keys_values_and_paths_cannot_drive_a_terminal(exampled):
    texts = [b"\x1b[2J", "\x9b2J".encode(), "\u202eabc".encode(), b"\xff", b"a\nb", b"\0", b""]
    texts.append("é".encode() * 500)
    Path("\x1b[2J").write_bytes(frame(example_of(*(entry(t, strings(t)) for t in texts))))
    lines = exampled("inspect", "\x1b[2J").stdout.decode().split("\n")
    assert all(line.isprintable() and len(line) < 200 for line in lines)
    assert len(exampled("inspect", "--json", "\x1b[2J").json()["features"]) == len(texts)


def test_damage_is_located_and_the_rest_described(exampled):
    good = frame(example(id=ints(1)))
    flipped = good[:HEADER_SIZE] + b"?" + good[HEADER_SIZE + 1 :]
    Path("a").write_bytes(good + flipped + good)
    Path("b").write_bytes(frame(b"\x0a\x05") + good + good[:-1])
    report = exampled("inspect", "--json", "a", "b", status=1).json()
    assert (report["records"], report["damaged_records"]) == (3, 3)
    assert [
        (d["file"], d["error"]["code"], d["error"]["record"], d["error"]["offset"])
        for d in report["damage"]
    ] == [
        ("a", "corrupt_file", 1, len(good)),
        ("b", "malformed_record", 0, 0),
        ("b", "truncated_file", 2, 18 + len(good)),
    ]
    assert (
        f'"a", offset {len(good)}: record 1' in exampled("inspect", "a", status=1).stdout.decode()
    )


def test_damage_past_the_list_is_counted(exampled):
    Path("a").write_bytes(frame(b"\x0a\x05") * 130)
    assert exampled("inspect", "a", status=1).stdout.endswith(b"  and 30 more\n")


def test_every_way_of_breaking_the_spec_is_listed(exampled):
    fixed = {"kind": "FixedLenFeature", "dtype": "int64"}
    Path("spec.json").write_text(json.dumps({"features": {"age": fixed, "x": fixed}}))
    Path("a").write_bytes(tfrecord(RECORDS))
    Path("b").write_bytes(tfrecord(RECORDS[1:]))
    report = exampled("inspect", "--json", "--spec", "spec.json", "a", "b", status=1).json()
    assert report["violating_records"] == 4
    assert {
        (v["error"]["key"], v["error"]["code"]): (v["count"], v["file"], v["error"]["record"])
        for v in report["violations"]
    } == {
        ("age", "missing_feature"): (2, "a", 1),
        ("x", "type_mismatch"): (2, "a", 1),
        ("x", "shape_mismatch"): (2, "a", 2),
    }


def test_a_malformed_record_is_damage_and_no_violation(exampled, id_spec):
    Path("a").write_bytes(tfrecord([example(id=ints(1)), b"\xff"]))
    report = exampled("inspect", "--json", "--spec", id_spec, "a", status=1).json()
    assert (report["damaged_records"], report["violating_records"]) == (1, 0)
    assert report["violations"] == []


def test_data_that_fits_the_spec_passes(exampled, id_spec):
    Path("a").write_bytes(tfrecord([example(id=ints(1), other=NO_KIND)]))
    assert exampled("inspect", "--spec", id_spec, "a").stdout.endswith(b"record fits the spec.\n")


def test_a_model_names_the_keys_that_drifted(exampled, real_data):
    check = ("inspect", "--spec", real_data / "taxi_estimator.saved_model.pb")
    exampled(*check, real_data / "taxi.tfrecord.gz")
    text = exampled(*check, real_data / "taxi_drift.tfrecord.gz", status=1).stdout.decode()
    assert sorted(re.findall(r'^  "(\w+)": type_mismatch', text, re.MULTILINE)) == [
        "dropoff_census_tract",
        "dropoff_community_area",
        "trip_seconds",
    ]


def test_a_spec_is_not_met_by_no_records(exampled):
    Path("empty").write_bytes(b"")
    Path("spec.json").write_text('{"features": {"x": {"kind": "VarLenFeature", "dtype": "int64"}}}')
    exampled("inspect", "empty")
    assert (
        b"no record to check" in exampled("inspect", "--spec=spec.json", "empty", status=1).stdout
    )


def test_wav_is_named(exampled):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(8))
    webp = sound.getvalue().replace(b"WAVE", b"WEBP")
    Path("a").write_bytes(tfrecord([example(x=strings(sound.getvalue(), webp))]))
    (key,) = exampled("inspect", "--json", "a").json()["features"]
    assert key["looks_like"] == {"wav": 1, "binary": 1}
