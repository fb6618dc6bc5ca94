"""Images in the daemon: their memory and time are charged to the request."""

import base64
import json
import struct
import zlib

import numpy as np
import pytest

import exampled
from support.client import TFRECORD, json_request
from support.daemon import Daemon
from support.images import RGBA, blank_png, image_spec, jpeg_of, noise, png_header
from support.messages import ranking_list
from support.pictures import chunk
from support.records import example, strings
from support.tfrecord import tfrecord

SPEC = image_spec((8, 8, 3), resize="center")
LISTS = {"context_features": SPEC["features"], "example_features": SPEC["features"]}
PHOTO = jpeg_of(noise(30, 40))
# Each is charged in full when it begins, and is then found to lack its data.
HUGE = blank_png(10000, 10000)[:41].ljust(13000, b"\0")


@pytest.fixture(scope="module")
def daemon(binary, tmp_path_factory):
    config = tmp_path_factory.mktemp("images") / "exampled.json"
    config.write_text(json.dumps({"specs": {"images": SPEC, "lists": LISTS}}))
    with Daemon(binary, "--config", config, "--memory-budget-bytes", "32MiB") as daemon:
        yield daemon


def records(*images):
    return [example(image=strings(image)) for image in images]


def post(daemon, images, path="/v1/specs/images/parse?on_error=skip"):
    return daemon.post(path, tfrecord(records(*images)), TFRECORD)


def test_the_daemon_gives_the_same_pixels(daemon):
    with exampled.Client(daemon.url) as client:
        batch = client.parse(records(PHOTO, PHOTO[:-5]), SPEC, on_error="skip")
    np.testing.assert_array_equal(batch["image"], exampled.parse(records(PHOTO), SPEC)["image"])
    assert [error.code for error in batch.skipped] == ["malformed_record"]


@pytest.mark.parametrize(
    "path",
    [
        "/v1/specs/images/parse?on_error=skip",
        "/v1/specs/images/parse?on_error=skip&batch_size=100",
        "/v1/inspect?spec=images",
    ],
)
def test_a_small_body_cannot_declare_many_huge_images(daemon, path):
    assert post(daemon, [PHOTO, HUGE, HUGE], path).status == 200
    reply = post(daemon, [PHOTO, HUGE, HUGE, HUGE], path)
    assert reply.status == 413
    assert "more pixels" in reply.json()["error"]["message"]


def test_the_library_has_no_such_limit():
    assert len(exampled.parse(records(PHOTO, *[HUGE] * 20), SPEC, on_error="skip").skipped) == 20


def test_the_images_of_a_specs_defaults_are_limited(daemon):
    spec = image_spec((8, 8, 3), resize="center")
    spec["features"]["image"]["default_value"] = {"b64": base64.b64encode(HUGE).decode()}
    reply = daemon.post("/v1/parse", json_request([], spec=spec))
    assert reply.status == 400
    assert "defaults decode to more than" in reply.json()["error"]["message"]


def test_excess_data_in_a_png_is_charged(daemon):
    endless = (
        png_header(1, 1) + chunk(b"IDAT", zlib.compress(bytes(1 << 20), 0)) + chunk(b"IEND", b"")
    )
    assert (
        post(
            daemon, [endless[:33] + chunk(b"IDAT", zlib.compress(bytes(4))) + endless[-12:]]
        ).status
        == 200
    )
    reply = post(daemon, [HUGE, HUGE, endless])
    assert reply.status == 413
    assert "more pixels" in reply.json()["error"]["message"]


def test_the_coefficients_of_a_progressive_jpeg_are_charged(daemon):
    small = jpeg_of(noise(8, 8, 1), "L", progressive=True)
    at = small.index(b"\xff\xc2") + 5
    large = small[:at] + struct.pack(">HH", 5000, 5000) + small[at + 4 :] + bytes(50000)
    reply = post(daemon, [large])
    assert reply.status == 413
    assert "memory_budget_bytes" in reply.json()["error"]["message"]


def test_a_png_is_charged_for_the_bytes_of_its_pixels(daemon):
    def without_data(depth):
        return (png_header(6000, 6000, depth, RGBA) + HUGE[33:41]).ljust(280000, b"\0")

    assert post(daemon, [PHOTO, without_data(8)]).status == 200
    reply = post(daemon, [PHOTO, without_data(16)])
    assert reply.status == 413
    assert "more pixels" in reply.json()["error"]["message"]


def test_every_attempt_at_a_batch_of_lists_is_charged(daemon):
    def post_lists(*images):
        lists = [ranking_list(record, context=record) for record in records(*images)]
        return daemon.post("/v1/specs/lists/parse?on_error=skip", tfrecord(lists), TFRECORD)

    assert post_lists(PHOTO, HUGE).status == 200
    reply = post_lists(PHOTO, HUGE, HUGE)  # The first fails in the batch, and then each alone.
    assert reply.status == 413
    assert "more pixels" in reply.json()["error"]["message"]
