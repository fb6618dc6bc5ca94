"""Images in specs: feature kinds, bad images, limits and writing."""

import json
import struct
import zlib

import numpy as np
import pytest

import exampled
from exampled import FixedLenFeature, FixedLenSequenceFeature, RaggedFeature, VarLenFeature
from support.command import run_command
from support.images import GREY, image_spec, jpeg_of, noise, pillow_pixels, png_header, png_of
from support.messages import ranking_list
from support.pictures import chunk
from support.records import example, ints, sequence_example, steps, strings
from support.tfrecord import read_tfrecord, tfrecord

SHAPE = (5, 7, 3)
DECODE = {"from": "image", "shape": SHAPE}
PIXELS = np.stack([noise(*SHAPE, seed=seed) for seed in range(3)])
A, B, C = map(png_of, PIXELS)
JPEG = jpeg_of(noise(64, 48))
PROGRESSIVE = jpeg_of(noise(64, 48), progressive=True)
CORNER = image_spec((4, 4, 3), resize="center", crop_fraction=0.1)


def holding(*images):
    return [example(image=strings(image)) for image in images]


def refusal(images, spec=CORNER, **options):
    with pytest.raises(exampled.Error) as caught:
        exampled.parse(holding(*images), spec, **options)
    return caught.value


def skipped(images, spec=CORNER):
    batch = exampled.parse(holding(JPEG, *images), spec, on_error="skip")
    return [error.code for error in batch.skipped]


# ---- Feature kinds ----


def test_fixed_features_with_a_shape_a_default_and_a_cast():
    spec = {
        "pair": FixedLenFeature([2], bytes, decode=DECODE),
        "optional": FixedLenFeature([], bytes, default_value=C, decode=DECODE),
        "floats": FixedLenFeature([2], bytes, key="pair", decode=DECODE, cast="float"),
    }
    records = [example(pair=strings(A, B)), example(pair=strings(C, A), optional=strings(B))]
    batch = exampled.parse(records, spec)
    np.testing.assert_array_equal(batch["pair"], PIXELS[[[0, 1], [2, 0]]], strict=True)
    np.testing.assert_array_equal(batch["optional"], PIXELS[[2, 1]], strict=True)
    np.testing.assert_array_equal(batch["floats"], batch["pair"].astype(np.float32), strict=True)


def test_lists_of_frames():
    spec = {
        "padded": FixedLenSequenceFeature([], bytes, allow_missing=True, key="v", decode=DECODE),
        "cut": FixedLenSequenceFeature(
            [], bytes, allow_missing=True, key="v", decode=DECODE, pad_to=1, truncate=True
        ),
        "ragged": RaggedFeature(bytes, value_key="v", decode=DECODE),
    }
    batch = exampled.parse([example(v=strings(A, B)), example(v=strings(C))], spec)
    np.testing.assert_array_equal(batch["padded"], [PIXELS[:2], [PIXELS[2], np.zeros(SHAPE)]])
    np.testing.assert_array_equal(batch["cut"][:, 0], PIXELS[[0, 2]])
    np.testing.assert_array_equal(batch["ragged"].values, PIXELS)


def test_feature_lists_and_ranking_lists():
    frames = {"kind": "FixedLenSequenceFeature", "dtype": "string", "decode": DECODE}
    record = sequence_example(video=steps(*map(strings, (A, B, C))))
    batch = exampled.parse([record], {"sequence_features": {"video": frames}})
    np.testing.assert_array_equal(batch.sequences["video"], [PIXELS])

    spec = {"example_features": image_spec(SHAPE)["features"]}
    batch = exampled.parse([ranking_list(*holding(A, B, C))], spec)
    np.testing.assert_array_equal(batch.sequences["image"], [PIXELS])


# ---- Specs ----


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"shape": [5, 7]}, "expected [height, width, channels]"),
        ({"shape": None}, "expected [height, width, channels]"),
        ({"shape": [5, 7, 2]}, "1, 3 or 4 channels"),
        ({"shape": [-1, 7, 3]}, '"resize" brings images of any size'),
        ({"shape": [60000, 60000, 1]}, "at most 134217728 pixels"),
        ({"dtype": "float"}, '"cast"'),
        ({"dtype": "int32"}, '"cast"'),
        ({"byte_order": "big"}, "has its own"),
        ({"resize": "centre"}, "stretch or center"),
        ({"resize": "stretch", "crop_fraction": 0.5}, 'needs "resize": "center"'),
        ({"resize": "center", "crop_fraction": 0}, "above 0 and up to 1"),
        ({"resize": "center", "crop_fraction": 1.1}, "above 0 and up to 1"),
        ({"resize": "center", "crop_fraction": "1"}, "above 0 and up to 1"),
        ({"from": "raw", "dtype": "uint8", "resize": "center"}, "only an image is resized"),
    ],
)
def test_invalid_decodes(members, words):
    error = refusal([], {"image": FixedLenFeature([], bytes, decode=DECODE | members)})
    assert error.code == "invalid_spec"
    assert words in str(error)


def test_a_default_must_be_an_image_and_a_sparse_value_cannot_be():
    assert "the default is empty" in str(
        refusal([], {"x": FixedLenFeature([], bytes, b"", decode=DECODE)})
    )
    assert "use RaggedFeature" in str(refusal([], {"x": VarLenFeature(bytes, decode=DECODE)}))


def test_the_command_line_keeps_the_members_and_decodes(binary, tmp_path):
    spec, records = tmp_path / "spec.json", tmp_path / "images.tfrecord"
    spec.write_text(json.dumps(CORNER))
    records.write_bytes(tfrecord(holding(JPEG)))
    written = run_command(binary, "spec", spec).json()["features"]["image"]["decode"]
    assert written == CORNER["features"]["image"]["decode"] | {"dtype": "uint8"}
    (row,) = run_command(binary, "parse", "--spec", spec, "--format", "jsonl", records).json_lines()
    assert row["image"] == exampled.parse(holding(JPEG), CORNER)["image"][0].tolist()


# ---- Bad images ----


@pytest.mark.parametrize("image", [JPEG, PROGRESSIVE, png_of(noise(20, 20))], ids=len)
def test_every_cut_is_found_though_the_crop_is_whole(image):
    sizes = [*range(0, len(image), 7), *range(len(image) - 12, len(image))]
    assert skipped([image[:size] for size in sizes]) == ["malformed_record"] * len(sizes)
    assert "that is cut short" in str(refusal([image[:-1]]))


def test_a_jpeg_that_lacks_data_below_the_crop():
    error = refusal([JPEG[:-200] + JPEG[-2:]])
    assert error.code == "malformed_record"
    assert "is a broken JPEG" in str(error)


def test_every_flipped_bit_of_a_png_is_found():
    flipped = [A[:at] + bytes([A[at] ^ 4]) + A[at + 1 :] for at in range(len(A))]
    assert skipped(flipped) == ["malformed_record"] * len(A)


def test_harmless_faults_are_accepted_as_by_pillow():
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in PIXELS[0]) + bytes(99))
    excess = png_header(7, 5) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    for image in JPEG + b"trailer", JPEG[:-2] + bytes(50) + JPEG[-2:], A + b"trailer", excess:
        expected = pillow_pixels(image)
        batch = exampled.parse(holding(image), image_spec(expected.shape))
        np.testing.assert_array_equal(batch["image"][0], expected)


@pytest.mark.parametrize(
    ("image", "spec", "code", "words"),
    [
        (b"GIF89a" + bytes(20), CORNER, "malformed_record", 'starts with "GIF89a'),
        (JPEG, image_spec(SHAPE), "shape_mismatch", "JPEG of height 64 and width 48"),
        (A, image_spec((5, 7, 1), dtype="float"), "type_mismatch", "8-bit RGBA PNG"),
    ],
    ids=["format", "size", "float"],
)
def test_messages(image, spec, code, words):
    error = refusal([image], spec)
    assert (error.code, error.record, error.key) == (code, 0, "image")
    assert words in str(error)


def test_skipped_images_leave_no_trace():
    spec = {"image": FixedLenFeature([], bytes, decode=DECODE), "n": FixedLenFeature([], int)}
    records = [example(image=strings(image), n=ints(1)) for image in (A, B[:-20], B, JPEG, C)]
    batch = exampled.parse([*holding(C), *records], spec, on_error="skip")
    np.testing.assert_array_equal(batch["image"], PIXELS)
    assert [error.record for error in batch.skipped] == [0, 2, 4]


# ---- Limits ----


def declaring(jpeg, width, height):
    at = jpeg.index(b"\xff\xc2" if jpeg is PROGRESSIVE else b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">HH", height, width) + jpeg[at + 4 :]


def png_declaring(width, height):
    return png_header(width, height, 1, GREY, interlaced=True) + A[33:]


def test_declared_sizes_are_checked_first():
    over = [
        declaring(JPEG, 12000, 12000),
        png_declaring(65536, 1),
        png_declaring(2**31 - 1, 2**31 - 1),
    ]
    assert skipped(over) == ["limit_exceeded"] * 3
    assert str(refusal(over)).endswith("134217728 pixels in all, and 65535 on a side")
    for image in declaring(PROGRESSIVE, 11000, 11000), png_declaring(11000, 11000):
        assert "cut short" in str(refusal([image]))


def test_scans_are_limited():
    first_scan = PROGRESSIVE[
        PROGRESSIVE.index(b"\xff\xda") : PROGRESSIVE.index(
            b"\xff\xc4", PROGRESSIVE.index(b"\xff\xda")
        )
    ]
    at = PROGRESSIVE.index(first_scan)
    error = refusal([PROGRESSIVE[:at] + first_scan * 100 + PROGRESSIVE[at:]])
    assert error.code == "limit_exceeded"
    assert "more than 100 scans" in str(error)


def test_text_and_profiles_are_not_inflated():
    unread = b"".join(chunk(kind, b"name\0\0not zlib") for kind in (b"zTXt", b"iCCP", b"iTXt"))
    batch = exampled.parse(holding(png_of(PIXELS[0], chunks=unread)), image_spec(SHAPE))
    np.testing.assert_array_equal(batch["image"], PIXELS[:1])


def test_frames_count_against_the_output_limit():
    spec = {"v": RaggedFeature(bytes, decode=DECODE | {"shape": [99, 99, 3], "resize": "stretch"})}
    with pytest.raises(exampled.Error, match="max_output_bytes leaves no room"):
        exampled.parse([example(v=strings(*[A] * 9))], spec, max_output_bytes=100_000)


# ---- Writing ----


@pytest.mark.parametrize(
    "pixels",
    [noise(5, 7, 1), noise(5, 7, 3), noise(5, 7, 4, 2**16), noise(5, 7, 1).astype(np.float32) / 7],
    ids=["grey", "colour", "16-bit", "float"],
)
def test_pixels_are_written_as_png_and_read_back(pixels, tmp_path):
    spec = {
        "image": FixedLenFeature(
            [], bytes, decode=DECODE | {"shape": pixels.shape, "dtype": pixels.dtype}
        )
    }
    with exampled.Writer(tmp_path / "out.tfrecord", spec) as writer:
        writer.write({"image": pixels})
    np.testing.assert_array_equal(
        exampled.open(tmp_path / "out.tfrecord", spec)[0]["image"], pixels, strict=True
    )


def test_encoded_images_are_written_as_they_are_and_checked(tmp_path):
    with exampled.Writer(tmp_path / "out.tfrecord", CORNER) as writer:
        writer.write({"image": JPEG})
        with pytest.raises(exampled.Error, match="cut short"):
            writer.write({"image": JPEG[:-9]})
    assert read_tfrecord(tmp_path / "out.tfrecord") == holding(JPEG)
