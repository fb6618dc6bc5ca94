"""spec --images and parse --images, inspect --images, and a schema's image_domain."""

import io
import json
from pathlib import Path

import pytest
from PIL import Image

from exampled import Client, inspect
from support.daemon import Daemon
from support.images import GREY, RGBA, blank_png, jpeg_of, noise, png_header, png_of
from support.messages import ranking_list
from support.pictures import chunk
from support.records import example, ints, sequence_example, steps, strings
from support.schemas import feature, summary
from support.tfrecord import tfrecord

PIXELS = noise(2, 3)
PNG, JPEG = png_of(PIXELS), jpeg_of(noise(16, 24))
GREY_PNG = png_of(noise(2, 3, 1), kind=GREY)
CUT = JPEG[:-100]


def put(*records, name="a"):
    Path(name).write_bytes(tfrecord(records))


def put_images(*images):
    put(*(example(x=strings(image), text=strings("a"), n=ints(1)) for image in images))


# ---- spec and parse ----


@pytest.mark.parametrize(
    ("other", "dtype", "channels"),
    [
        (GREY_PNG, "uint8", 1),
        (jpeg_of(PIXELS), "uint8", 3),
        (png_of(noise(2, 3, 4), kind=RGBA), "uint8", 4),
        (png_of(noise(2, 3, 1, 2**16), 16, GREY), "uint16", 1),
    ],
)
def test_images_of_one_size_get_the_form_that_holds_them_all(exampled, other, dtype, channels):
    put_images(GREY_PNG, other)
    outcome = exampled("spec", "--images", "a")
    decode = outcome.json()["features"]["x"]["decode"]
    assert decode == {"from": "image", "dtype": dtype, "shape": [2, 3, channels]}
    assert outcome.stderr == ""
    assert len(exampled("parse", "--images", "a").json_lines()) == 2
    assert "decode" not in exampled("spec", "--decode", "a").json()["features"]["x"]


@pytest.mark.parametrize(
    "records",
    [
        [example(x=strings(PNG, PNG)), example()],
        [sequence_example({}, x=steps(strings(PNG), strings(PNG)))],
        [ranking_list(example(x=strings(PNG)), example(x=strings(PNG)), context=example(a=b""))],
    ],
    ids=["varying", "feature list", "ranking list"],
)
def test_lists_of_images(exampled, records):
    put(*records)
    assert exampled("parse", "--images", "a").json_lines()[0]["x"] == [PIXELS.tolist()] * 2


@pytest.mark.parametrize("last", [example(x=strings(JPEG)), example(x=strings(JPEG, JPEG))])
def test_the_advice_for_images_of_several_sizes_works(exampled, last):
    put(example(x=strings(PNG)), last)
    outcome = exampled("spec", "--images", "a")
    spec = outcome.json()
    assert spec == exampled("spec", "a").json()
    assert 'feature "x" stays bytes: its images differ in size' in outcome.stderr
    advice = outcome.stderr.split("give it ")[1].replace(" and ", ", ")
    spec["features"]["x"] |= json.loads(f"{{{advice}}}")
    Path("spec.json").write_text(json.dumps(spec))
    assert len(exampled("parse", "--spec", "spec.json", "a").json_lines()) == 2


def test_other_strings_keep_a_key_as_bytes_and_a_broken_image_does_not(exampled):
    put_images(PNG, b"")
    assert "not all of its strings are JPEGs" in exampled("parse", "--images", "a").stderr
    put_images(PNG, PNG[:20], PNG[:-20])
    rows = exampled("parse", "--images", "--on-error=skip", "a").json_lines()
    assert [row["x"] for row in rows] == [PIXELS.tolist()]


def test_an_image_too_large_to_decode_stays_bytes(exampled):
    put_images(png_header(60000, 60000) + chunk(b"IDAT", b""))
    assert "too large" in exampled("spec", "--images", "a").stderr


def test_a_spec_or_a_schema_is_not_filled_in(exampled, id_spec):
    put_images(PNG)
    assert "only from records and" in exampled("spec", "--images", id_spec, status=2).stderr
    assert "--images" in exampled("spec", "--images", "--format=schema", "a", status=2).stderr


# ---- inspect ----


def broken_records(report):
    return [found["error"]["record"] for found in report["broken_images"]]


def test_inspect_gives_the_sizes_and_names_broken_images(exampled):
    put_images(PNG, CUT, JPEG, b"<html>", GREY_PNG, PNG[:-20])
    report = exampled("inspect", "--images", "--json", "a", status=1).json()
    assert [key.get("images") for key in report["features"]] == [
        None,
        None,
        {
            "count": 3,
            "broken": 3,
            "height_range": [2, 16],
            "width_range": [3, 24],
            "channels_range": [1, 3],
            "bit_depth_range": [8, 8],
        },
    ]
    assert broken_records(report) == [1, 5, 3]
    assert report == inspect("a", images=True)
    text = exampled("inspect", "--images", "a", status=1).stdout.decode()
    assert '"x": 3 images, height 2 to 16, width 3 to 24, channels 1 to 3, bits 8; 3 broken' in text
    assert 'feature "x" is a JPEG that is cut short' in text
    assert "broken_images" not in exampled("inspect", "--json", "a").json()


def test_every_broken_record_is_named_on_any_number_of_threads(exampled):
    put_images(*[PNG, PNG[:-20]] * 1100)
    put(example(x=strings(PNG, CUT, CUT)), name="b")
    one, four = (
        exampled("inspect", "--images", "--json", "--threads", threads, "a", "b", status=1).json()
        for threads in ("1", "4")
    )
    assert one == four
    assert broken_records(one) == [*range(1, 2200, 2), 0]
    assert one["broken_images"][-1]["file"] == "b"
    assert "at position 1" in one["broken_images"][-1]["error"]["message"]


def test_a_broken_image_in_a_ranking_list_names_its_example(exampled):
    put(ranking_list(example(x=strings(PNG)), example(x=strings(CUT)), context=example(a=b"")))
    (found,) = exampled("inspect", "--images", "--json", "a", status=1).json()["broken_images"]
    assert found["error"]["example"] == 1


def test_sound_images_and_none_are_no_failure(exampled):
    put_images(PNG, JPEG)
    assert exampled("inspect", "--images", "--json", "a").json()["broken_images"] == []
    put_images(b"text")
    assert b"No key holds" in exampled("inspect", "--images", "a").stdout


# ---- validate ----


def validate(exampled, domain, status):
    Path("schema").write_text(feature(f"type: BYTES image_domain {{ {domain} }}"))
    outcome = exampled("validate", "--json", "--schema=schema", "a", status=status)
    return outcome.json() if status < 2 else outcome.stderr


def in_format(name):
    out = io.BytesIO()
    Image.fromarray(PIXELS).save(out, name)
    return out.getvalue()


@pytest.mark.parametrize("bad", [CUT, PNG[:-20], b"", b"BMW cars are not bitmaps"])
def test_the_image_domain_takes_whole_images(exampled, bad):
    good = [example(x=strings(image)) for image in (PNG, JPEG, in_format("GIF"), in_format("BMP"))]
    put(*good)
    assert validate(exampled, "", 0)["unchecked"] == []
    put(*good, example(x=strings(PNG, bad)))
    assert summary(validate(exampled, "", 1)) == [("x", "out_of_domain", 1, 4)]


def test_the_limits_of_an_image_domain(exampled):
    put(example(x=strings(PNG)), *[example(x=strings(CUT))] * 9)
    share = "minimum_supported_image_fraction"
    validate(exampled, f"{share}: 0.1 max_image_byte_size: {len(CUT)}", 0)
    (anomaly,) = validate(exampled, f"{share}: 0.2", 1)["anomalies"]
    assert "9 values outside the image_domain: a JPEG that is cut short" in anomaly["message"]
    assert f"0.1 are inside, and {share} is 0.2" in anomaly["message"]
    report = validate(exampled, f"{share}: 0 max_image_byte_size: {len(PNG)}", 1)
    assert summary(report) == [("x", "out_of_domain", 9, 1)]
    assert "not from 0 to 1" in validate(exampled, f"{share}: 2", 2)


def test_the_records_outside_an_image_domain_are_listed_and_left_out(exampled):
    put(*(example(x=strings(image)) for image in (PNG, PNG[:-20], JPEG)))
    validate(exampled, f"max_image_byte_size: {len(PNG)}", 1)
    listed = exampled("validate", "--list", "--schema=schema", "a", status=1).json_lines()
    assert [(fault["record"], fault["code"]) for fault in listed] == [
        (1, "out_of_domain"),
        (2, "out_of_domain"),
    ]
    exampled("copy", "--schema=schema", "--output=kept.tfrecord", "a")
    assert Path("kept.tfrecord").read_bytes() == tfrecord([example(x=strings(PNG))])


def test_a_tolerated_image_is_not_listed_beside_one_that_is_too_large(exampled):
    put(*(example(x=strings(image)) for image in (PNG, PNG[:-20], JPEG)))
    validate(exampled, f"max_image_byte_size: {len(PNG)} minimum_supported_image_fraction: 0.5", 1)
    listed = exampled("validate", "--list", "--schema=schema", "a", status=1).json_lines()
    assert [fault["record"] for fault in listed] == [2]


# ---- The daemon ----


def test_the_daemon_checks_images_within_its_limit_on_pixels(binary):
    Path("schema").write_text(feature("type: BYTES image_domain {}"))
    records = [example(x=strings(image)) for image in (PNG, CUT)]
    huge = tfrecord([example(x=strings(blank_png(8192, 8192)))] * 8)
    with Daemon(binary, "--spec", "s=schema") as daemon, Client(daemon.url) as client:
        assert broken_records(client.inspect(records, images=True)) == [1]
        assert summary(client.validate(records, "s")) == [("x", "out_of_domain", 1, 1)]
        for target in "/v1/inspect?images=true", "/v1/validate?spec=s":
            reply = daemon.call("POST", target, huge, {"Content-Type": "application/x-tfrecord"})
            assert reply.status == 413
            assert b"more pixels" in reply.body
