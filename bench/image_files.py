#!/usr/bin/env python3
"""image_files.py KIND PATH: writes records whose images are cut from scikit-image's photographs."""

from __future__ import annotations

import io
import random
import sys
from collections.abc import Callable
from importlib.resources import files

from PIL import Image

import exampled

PHOTOS = (
    "astronaut.png", "chelsea.png", "coffee.png", "hubble_deep_field.jpg", "ihc.png",
    "motorcycle_left.png", "motorcycle_right.png", "rocket.jpg",
)  # fmt: skip
IMAGENET_SIZES = [(500, 375)] * 5 + [(500, 333)] * 3 + [(375, 500), (333, 500)]

Cutter = Callable[[int, int], Image.Image]  # Gives a random view of this width and height.


def encoded(image: Image.Image, kind: str) -> bytes:
    out = io.BytesIO()
    image.save(out, kind, quality=90)
    return out.getvalue()


def photo(rng: random.Random, cut: Cutter) -> bytes:
    """It has one of ImageNet's commonest sizes. About 2% of ImageNet's images are grey."""
    image = cut(*rng.choice(IMAGENET_SIZES))
    return encoded(image.convert("L") if rng.random() < 0.02 else image, "JPEG")


def small(rng: random.Random, cut: Cutter) -> bytes:
    return encoded(cut(32, 32), "PNG")


def large(rng: random.Random, cut: Cutter) -> bytes:
    """It is a mosaic, since one enlarged photograph would have too little detail."""
    image = Image.new("RGB", (4000, 3000))
    for tile in range(25):
        image.paste(cut(800, 600), (tile % 5 * 800, tile // 5 * 600))
    return encoded(image, "JPEG")


# Each kind's maker, how many images it makes, and how many records hold them.
KINDS = {"photos": (photo, 250, 600), "small": (small, 500, 10000), "large": (large, 4, 12)}


def main() -> None:
    (make, image_count, record_count), rng = KINDS[sys.argv[1]], random.Random(0)
    photos = [Image.open(str(files("skimage") / "data" / name)).convert("RGB") for name in PHOTOS]

    def cut(width: int, height: int) -> Image.Image:
        whole = rng.choice(photos)
        scale = min(whole.width / width, whole.height / height) * rng.uniform(0.8, 1)
        left = rng.uniform(0, whole.width - width * scale)
        top = rng.uniform(0, whole.height - height * scale)
        box = left, top, left + width * scale, top + height * scale
        return whole.resize((width, height), Image.Resampling.LANCZOS, box)

    images = [make(rng, cut) for _ in range(image_count)]
    with exampled.Writer(sys.argv[2]) as writer:
        for number in range(record_count):
            writer.write({"image": images[number % image_count], "label": rng.randrange(1000)})


if __name__ == "__main__":
    main()
