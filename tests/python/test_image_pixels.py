"""The pixels of decoded images, against Pillow's."""

import io

import numpy as np
import pytest
from PIL import Image

import exampled
from support.images import (
    GREY,
    GREY_ALPHA,
    PALETTE,
    RGB,
    RGBA,
    SAMPLES,
    image_spec,
    jpeg_of,
    noise,
    pillow_pixels,
    png_of,
    psnr,
)
from support.pictures import chunk
from support.records import example, strings

HEIGHT, WIDTH = 19, 37
DEPTHS = {
    GREY: (1, 2, 4, 8),
    PALETTE: (1, 2, 4, 8),
    RGB: (8, 16),
    GREY_ALPHA: (8, 16),
    RGBA: (8, 16),
}


def decode(encoded, shape, **members):
    batch = exampled.parse([example(image=strings(encoded))], image_spec(shape, **members))
    return batch["image"][0]


def assert_equals_pillow(encoded, size=(HEIGHT, WIDTH)):
    for channels in 1, 3, 4:
        found = decode(encoded, (*size, channels))
        np.testing.assert_array_equal(found, pillow_pixels(encoded, channels), strict=True)


# ---- Without resizing ----


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("kind", "depth"), [(kind, depth) for kind in DEPTHS for depth in DEPTHS[kind]]
)
def test_every_kind_of_png(kind, depth, interlaced):
    palette = chunk(b"PLTE", noise(1, 2**depth).tobytes()) if kind == PALETTE else b""
    for size in (HEIGHT, WIDTH), (1, 1), (2, 3):
        samples = noise(*size, SAMPLES[kind], 2**depth)
        assert_equals_pillow(png_of(samples, depth, kind, interlaced, palette), size)


@pytest.mark.parametrize(
    ("kind", "chunks"),
    [
        (GREY, chunk(b"tRNS", b"\0\1")),
        (RGB, chunk(b"tRNS", b"\0\1\0\2\0\0")),
        (PALETTE, chunk(b"PLTE", bytes(range(90, 99))) + chunk(b"tRNS", b"\0\x80")),
        (RGB, chunk(b"gAMA", b"\0\0\x27\x10") + chunk(b"sBIT", b"\2\2\2")),
    ],
    ids=["grey", "colour", "palette", "gamma"],
)
@pytest.mark.filterwarnings("ignore:Palette images with Transparency")
def test_transparent_colours_count_and_gamma_does_not(kind, chunks):
    assert_equals_pillow(png_of(noise(HEIGHT, WIDTH, SAMPLES[kind], 3), 8, kind, chunks=chunks))


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(
    ("mode", "subsampling"), [("L", 0), ("RGB", 0), ("RGB", 1), ("RGB", 2), ("CMYK", 0)]
)
def test_every_kind_of_jpeg(mode, subsampling, progressive):
    pixels = noise(HEIGHT, WIDTH, len(mode))
    assert_equals_pillow(jpeg_of(pixels, mode, subsampling=subsampling, progressive=progressive))


@pytest.mark.parametrize("size", [(255, 256), (300, 700), (2100, 2000)])
def test_pngs_of_many_chunks_on_each_side_of_the_fast_paths_limit(size):
    pixels, out = np.resize(noise(99, 101, 1), (*size, 1)), io.BytesIO()
    Image.fromarray(pixels[..., 0]).save(out, "PNG", compress_level=0)
    np.testing.assert_array_equal(decode(out.getvalue(), pixels.shape), pixels)


def test_ycck():
    encoded = bytearray(jpeg_of(noise(HEIGHT, WIDTH, 4), "CMYK"))
    encoded[encoded.index(b"Adobe") + 11] = 2  # The marker's colour transform.
    assert_equals_pillow(bytes(encoded))


def test_orientation_is_ignored():
    exif = Image.Exif()
    exif[0x0112] = 6  # It asks for a quarter turn.
    assert_equals_pillow(jpeg_of(noise(HEIGHT, WIDTH), exif=exif))


@pytest.mark.parametrize("kind", [GREY, RGB, RGBA])
def test_16_bits_are_kept_or_cut_to_the_high_byte(kind):
    samples = noise(HEIGHT, WIDTH, SAMPLES[kind], 2**16)
    encoded = png_of(samples, 16, kind)
    np.testing.assert_array_equal(
        decode(encoded, samples.shape, dtype="uint16"), samples, strict=True
    )
    np.testing.assert_array_equal(decode(encoded, samples.shape), samples >> 8)


def test_8_bits_are_widened_to_the_whole_range():
    for encoded in png_of(noise(HEIGHT, WIDTH)), jpeg_of(noise(HEIGHT, WIDTH)):
        found = decode(encoded, (HEIGHT, WIDTH, 3), dtype="uint16")
        np.testing.assert_array_equal(found, pillow_pixels(encoded).astype(np.uint16) * 257)


def test_floats_that_are_packed_as_rgba():
    depth = np.random.default_rng(0).uniform(0, 10, (HEIGHT, WIDTH, 1)).astype(np.float32)
    encoded = png_of(depth.view(np.uint8), 8, RGBA)
    np.testing.assert_array_equal(decode(encoded, depth.shape, dtype="float"), depth, strict=True)
    expected = Image.fromarray(depth[..., 0]).resize((9, 30), Image.Resampling.BILINEAR)
    found = decode(encoded, (30, 9, 1), dtype="float", resize="stretch")
    np.testing.assert_allclose(found[..., 0], expected, rtol=1e-5)


# ---- Resizing ----


def central_box(encoded, size, fraction=1.0):
    width, height = Image.open(io.BytesIO(encoded)).size
    scale = min(height / size[0], width / size[1]) * fraction
    left, top = max(width - size[1] * scale, 0) / 2, max(height - size[0] * scale, 0) / 2
    return left, top, width - left, height - top


def worst_psnr(encoded, size, channels=3):
    choices = [
        ({"resize": "stretch"}, None),
        ({"resize": "center"}, central_box(encoded, size)),
        ({"resize": "center", "crop_fraction": 0.61}, central_box(encoded, size, 0.61)),
    ]
    return min(
        psnr(
            decode(encoded, (*size, channels), **members),
            pillow_pixels(encoded, channels, size, box),
        )
        for members, box in choices
    )


@pytest.mark.parametrize("size", [(1, 1), (5, 70), (40, 41), (61, 83), (130, 9), (200, 224)])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_resizing_differs_from_pillow_only_by_rounding(size, channels):
    fading = noise(61, 83, 4)
    fading[..., 3] = np.linspace(0, 255, 83)
    assert worst_psnr(png_of(fading, 8, RGBA), size, channels) > 50
    assert worst_psnr(png_of(noise(1, 2), interlaced=True), size, channels) > 50
    if min(size) > 30:  # The JPEG is then not decoded at a reduced scale.
        assert worst_psnr(jpeg_of(noise(61, 83)), size, channels) > 50


def test_16_bit_resizing_agrees_with_8_bit():
    pixels = noise(61, 83, 4) | np.uint8([0, 0, 0, 128])
    wide = png_of(pixels.astype(np.uint16) * 257, 16, RGBA)
    for channels in 1, 3, 4:
        found = decode(wide, (40, 90, channels), dtype="uint16", resize="stretch")
        assert psnr(found / 257, pillow_pixels(png_of(pixels, 8, RGBA), channels, (40, 90))) > 48


def sharp_images(height, width):
    y, x = np.indices((height, width, 1))[:2]
    grey = {
        "specks": noise(height, width, 1, 2),
        "squares": (x // 5 + y // 5) % 2,
        "lines": (x % 9 == 0) | (y % 7 == 0),
        "rings": (x**2 + y**2) // width % 2,
    }
    images = {name: (bits * 255).astype(np.uint8).repeat(3, 2) for name, bits in grey.items()}
    blocks = noise(height // 3 + 1, width // 3 + 1, 3, 2).repeat(3, 0).repeat(3, 1)
    return images | {"noise": noise(height, width), "colours": blocks[:height, :width] * 255}


@pytest.mark.parametrize("name", sharp_images(1, 1))
def test_sharp_jpegs_stay_within_40_db_at_every_scale(name):
    encoded = jpeg_of(sharp_images(483, 645)[name])
    for side in 6, 10, 12, 20, 24, 40, 80:
        assert worst_psnr(encoded, (side, side)) > 40, side


@pytest.mark.parametrize("period", [2.03, 2.1, 4.05, 4.2, 8.1, 8.3])
def test_fine_stripes_stay_within_40_db_at_every_scale(period):
    row = (np.arange(960) / period % 1 < 0.5).astype(np.uint8) * 255
    encoded = jpeg_of(np.tile(row[:, None], (960, 1, 1)), "L")
    for side in 6, 12, 20, 24, 40, 80:
        assert worst_psnr(encoded, (side, side), 1) > 40, side
