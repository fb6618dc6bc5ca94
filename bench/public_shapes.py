"""Generators shaped after the public datasets that people keep as TFRecord."""

import random

from support.records import floats, ints, strings
from synthetic import Data, Spec, add_dense, add_ragged, add_sparse, letters, skewed


def _words(rng: random.Random) -> list[str]:
    return [letters(rng, 1 + round(rng.gammavariate(3, 1.3))) for _ in range(20000)]


def documents(rng: random.Random, scale: int) -> Data:
    """Token lists of varying length, padded to the longest, as in text for language models."""
    spec: Spec = {}
    keys = ["inputs", "targets"]
    for key in keys:
        add_dense(spec, key, "int64", [-1], [0])
    return spec, [
        {key: ints(*[skewed(rng, 256000) for _ in range(rng.randint(50, 2048))]) for key in keys}
        for _ in range(256 * scale)
    ]


def reviews(rng: random.Random, scale: int) -> Data:
    """Lists of 20 to 200 short words, one sparse and one ragged."""
    spec: Spec = {}
    words = _words(rng)
    add_sparse(spec, "terms", "string")
    add_ragged(spec, "summary", "string")
    add_dense(spec, "labels", "float", [1])
    return spec, [
        {
            key: strings(*[words[skewed(rng, len(words))] for _ in range(rng.randint(20, 200))])
            for key in ("terms", "summary")
        }
        | {"labels": floats(rng.randrange(2))}
        for _ in range(1024 * scale)
    ]


def ad_features(rng: random.Random, scale: int) -> Data:
    """Thirty bags of 0 to 12 hashes of 64 bits."""
    spec: Spec = {}
    keys = [f"slot_{i}" for i in range(30)]
    for i, key in enumerate(keys):
        (add_sparse if i % 2 else add_ragged)(spec, key, "int64")
    return spec, [
        {key: ints(*[rng.getrandbits(64) for _ in range(rng.randint(0, 12))]) for key in keys}
        for _ in range(2048 * scale)
    ]


def measurements(rng: random.Random, scale: int) -> Data:
    """120 optional floats under keys of 40 to 70 bytes."""
    spec: Spec = {}
    keys = [
        f"patient.observations.{letters(rng, rng.randint(10, 40))}.mean.{i:03}" for i in range(120)
    ]
    for key in keys:
        add_dense(spec, key, "float", [], [0.0])
    return spec, [
        {key: floats(rng.random()) for key in keys if rng.random() < 0.8}
        for _ in range(1024 * scale)
    ]


def boxes(rng: random.Random, scale: int) -> Data:
    """The annotations of object detection: parallel lists of 1 to 40 values, all sparse."""
    spec: Spec = {}
    classes = _words(rng)[:80]
    edges = [f"image/object/bbox/{edge}" for edge in ("xmin", "xmax", "ymin", "ymax")]
    for key in edges:
        add_sparse(spec, key, "float")
    add_sparse(spec, "image/object/class/label", "int64")
    add_sparse(spec, "image/object/class/text", "string")
    add_dense(spec, "image/filename", "string", [])
    add_dense(spec, "image/height", "int64", [])
    add_dense(spec, "image/width", "int64", [])

    def record() -> dict[str, bytes]:
        labels = [skewed(rng, len(classes)) for _ in range(1 + skewed(rng, 40))]
        return {key: floats(*[rng.random() for _ in labels]) for key in edges} | {
            "image/object/class/label": ints(*labels),
            "image/object/class/text": strings(*[classes[label] for label in labels]),
            "image/filename": strings(f"{rng.randrange(10**6):012}.jpg"),
            "image/height": ints(rng.randint(200, 640)),
            "image/width": ints(rng.randint(200, 640)),
        }

    return spec, [record() for _ in range(4096 * scale)]


def masked_text(rng: random.Random, scale: int) -> Data:
    """BERT's pretraining records: 128 tokens with their masks, and 20 predictions."""
    spec: Spec = {}
    for key in "input_ids", "input_mask", "segment_ids":
        add_dense(spec, key, "int64", [128])
    for key in "masked_lm_positions", "masked_lm_ids":
        add_dense(spec, key, "int64", [20])
    add_dense(spec, "masked_lm_weights", "float", [20])
    add_dense(spec, "next_sentence_labels", "int64", [1])

    def padded(values: list[int], length: int) -> list[int]:
        return values + [0] * (length - len(values))

    def record() -> dict[str, bytes]:
        length = rng.choice([128, 128, rng.randint(20, 128)])
        tokens = [1000 + skewed(rng, 29000) for _ in range(length)]
        first = rng.randrange(length)
        positions = sorted(rng.sample(range(length), length * 15 // 100))
        return {
            "input_ids": ints(*padded(tokens, 128)),
            "input_mask": ints(*padded([1] * length, 128)),
            "segment_ids": ints(*padded([0] * first + [1] * (length - first), 128)),
            "masked_lm_positions": ints(*padded(positions, 20)),
            "masked_lm_ids": ints(*padded([tokens[i] for i in positions], 20)),
            "masked_lm_weights": floats(*padded([1] * len(positions), 20)),
            "next_sentence_labels": ints(rng.randrange(2)),
        }

    return spec, [record() for _ in range(1024 * scale)]


def sessions(rng: random.Random, scale: int) -> Data:
    """A user's last 1 to 50 items, with times in milliseconds and ratings, each padded."""
    spec: Spec = {}
    add_dense(spec, "user_id", "string", [])
    add_dense(spec, "item_ids", "int64", [-1], [0])
    add_dense(spec, "timestamps", "int64", [-1], [0])
    add_dense(spec, "ratings", "float", [-1], [0.0])
    lengths = [rng.randint(1, 50) for _ in range(4096 * scale)]
    return spec, [
        {
            "user_id": strings(rng.randbytes(8).hex()),
            "item_ids": ints(*[skewed(rng, 10**7) for _ in range(length)]),
            "timestamps": ints(*[1_700_000_000_000 + rng.getrandbits(34) for _ in range(length)]),
            "ratings": floats(*[rng.randint(1, 5) for _ in range(length)]),
        }
        for length in lengths
    ]


def ad_clicks(rng: random.Random, scale: int) -> Data:
    """Criteo's logs as they are published: 13 counts and 26 strings of 8 hex digits."""
    spec: Spec = {}
    add_dense(spec, "clicked", "int64", [])
    counts, categories = [f"I{i}" for i in range(1, 14)], [f"C{i}" for i in range(1, 27)]
    for key in counts:
        add_dense(spec, key, "int64", [], [-1])
    for key in categories:
        add_sparse(spec, key, "string")
    absent = {key: rng.choice([0, 0, 0.03, 0.2, 0.45]) for key in counts + categories}
    return spec, [
        {"clicked": ints(rng.randrange(2))}
        | {key: ints(skewed(rng, 10**4)) for key in counts if rng.random() >= absent[key]}
        | {
            key: strings(rng.randbytes(4).hex())
            for key in categories
            if rng.random() >= absent[key]
        }
        for _ in range(4096 * scale)
    ]


PUBLIC = (documents, reviews, ad_features, measurements, boxes, masked_text, sessions, ad_clicks)
