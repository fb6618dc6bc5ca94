"""JPEG and PNG files of every kind, and the pixels that Pillow finds in them."""

import io
import math
import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from support.pictures import SIGNATURE, chunk

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
SAMPLES = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
MODES = {1: "L", 3: "RGB", 4: "RGBA"}
# The first column, the first row, and the steps of each pass.
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def noise(
    height: int, width: int, channels: int = 3, limit: int = 256, seed: int = 0
) -> NDArray[Any]:
    values = np.random.default_rng(seed).integers(0, limit, (height, width, channels))
    return values.astype(np.uint16 if limit > 256 else np.uint8)


def png_header(
    width: int, height: int, depth: int = 8, kind: int = RGB, interlaced: bool = False
) -> bytes:
    return SIGNATURE + chunk(
        b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced)
    )


def png_of(
    samples: NDArray[Any],
    depth: int = 8,
    kind: int = RGB,
    interlaced: bool = False,
    chunks: bytes = b"",
) -> bytes:
    """Pillow writes only some kinds of PNG, so this writes them all."""

    def packed(row: NDArray[Any]) -> bytes:
        if depth == 16:
            return row.astype(">u2").tobytes()
        return np.packbits(np.unpackbits(row.reshape(-1, 1), axis=1)[:, 8 - depth :]).tobytes()

    passes = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [samples]
    rows = b"".join(b"\0" + packed(row) for part in passes if part.size for row in part)
    head = png_header(samples.shape[1], samples.shape[0], depth, kind, interlaced)
    return head + chunks + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b"")


def blank_png(width: int, height: int) -> bytes:
    """One bit a pixel, which is the most pixels for the fewest bytes."""
    rows = zlib.compress(bytes((1 + (width + 7) // 8) * height))
    return png_header(width, height, 1, GREY) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def jpeg_of(pixels: NDArray[Any], mode: str = "RGB", **options: Any) -> bytes:
    out = io.BytesIO()
    image = Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
    image.save(out, "JPEG", **{"quality": 90} | options)
    return out.getvalue()


def pillow_pixels(
    encoded: bytes, channels: int = 3, size: tuple[int, int] | None = None, box: Any = None
) -> NDArray[Any]:
    """`size` is the height and the width."""
    image = Image.open(io.BytesIO(encoded)).convert(MODES[channels])
    if size:
        image = image.resize(size[::-1], Image.Resampling.BILINEAR, box)
    return np.asarray(image).reshape(image.height, image.width, channels)


def psnr(found: NDArray[Any], expected: NDArray[Any]) -> float:
    assert found.shape == expected.shape
    error = np.mean((found.astype(float) - expected) ** 2)
    return 10 * math.log10(255**2 / error) if error else math.inf


def image_spec(shape: tuple[int, ...], **members: Any) -> dict[str, Any]:
    decode = {"from": "image", "shape": list(shape)} | members
    return {"features": {"image": {"kind": "FixedLenFeature", "dtype": "string", "decode": decode}}}
