"""Draws docs/page.png, from made-up records.

PYTHONPATH=tests python3 tests/ecosystem/browser/screenshot.py
"""

import math
import random
import tempfile
from pathlib import Path

from support import BINARY, ROOT
from support.browser import chromium
from support.daemon import Daemon
from support.pictures import png
from support.records import NO_KIND, example, floats, ints, strings
from support.tfrecord import tfrecord

CITIES = ["Lisbon", "Osaka", "Nairobi", "Lima", "Oslo", "Hanoi", "Quito", "Perth", "Accra", "Riga"]


def thumbnail(draw: random.Random) -> bytes:
    red, green = draw.randrange(40, 140), draw.randrange(40, 140)
    return png(8, lambda x, y: (red + 14 * x, green + 14 * y, 210 - 8 * x))


def order(draw: random.Random, pictures: list[bytes], shift: float) -> bytes:
    weights = [1 / (rank + 1 + 4 * shift) for rank in range(len(CITIES))]
    return example(
        age=ints(int(draw.triangular(18, 80, 30))) if draw.random() < 0.82 else NO_KIND,
        basket=ints(*(draw.randrange(5000) for _ in range(1 + int(draw.expovariate(0.4))))),
        city=strings(*draw.choices(CITIES, weights)),
        device=strings(*draw.choices(["phone", "laptop", "tablet"], [6 + shift, 3, 1])),
        discount=floats(draw.betavariate(1.3, 5)) if draw.random() < 0.4 else NO_KIND,
        embedding=floats(*(draw.gauss(0, 0.3) for _ in range(8))),
        hour=ints(int(draw.gauss(17, 5)) % 24),
        photo=strings(draw.choice(pictures)),
        price=floats(round(math.exp(draw.gauss(3.4 + 0.3 * shift, 0.25)), 2)),
        rating=ints(*draw.choices(range(1, 6), [2, 1, 3, 7, 9])),
        returned=ints(draw.random() < 0.1),
        seconds=floats(round(draw.gammavariate(2, 40), 1)),
        tags=strings(*draw.sample(["gift", "sale", "new", "eco", "bulk"], draw.randint(0, 3))),
        user_id=ints(draw.randrange(10**6)),
    )


def main() -> None:
    draw = random.Random(1)
    pictures = [thumbnail(draw) for _ in range(20)]
    with tempfile.TemporaryDirectory() as folder, Daemon(BINARY) as daemon, chromium() as page:
        page.open(f"{daemon.url}/ui", width=1280, height=826)
        page.wait_for(".welcome")
        for role, month, shift in (("files", "june", 1), ("baseline", "may", 0)):
            path = Path(folder, f"orders-{month}.tfrecord")
            path.write_bytes(tfrecord(order(draw, pictures, shift) for _ in range(8000)))
            page.choose(f"#{role}", path)
            page.wait_for(".title", month)
        (ROOT / "docs/page.png").write_bytes(page.screenshot())


if __name__ == "__main__":
    main()
