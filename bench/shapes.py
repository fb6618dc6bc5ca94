"""Generators of the shapes that cost a decoder most for each byte."""

import random

from support.records import float32, floats, ints, strings
from support.wire import delimited, fixed32_field, varint_field
from synthetic import (
    Data,
    Spec,
    add_dense,
    add_ragged,
    add_sparse,
    clicks_shuffled,
    letters,
    skewed,
)


def one_hot(rng: random.Random, scale: int) -> Data:
    """A spec of 2,000 sparse and ragged keys, of which a record has 25."""
    spec: Spec = {}
    keys = [f"token={i}" for i in range(2000)]
    for i, key in enumerate(keys):
        (add_sparse if i % 8 else add_ragged)(spec, key, "int64")
    add_dense(spec, "label", "float", [])
    return spec, [
        {key: ints(rng.randint(1, 9)) for key in rng.sample(keys, 25)}
        | {"label": floats(rng.random())}
        for _ in range(1024 * scale)
    ]


def hash_bags(rng: random.Random, scale: int) -> Data:
    """Many short lists of fingerprints, which take 9 or 10 bytes each."""
    spec: Spec = {}
    keys = [f"bag{i:02}" for i in range(20)]
    for i, key in enumerate(keys):
        (add_sparse if i % 4 == 0 else add_ragged)(spec, key, "int64")
    add_dense(spec, "label", "int64", [])
    return spec, [
        {key: ints(*[rng.getrandbits(64) for _ in range(skewed(rng, 20))]) for key in keys}
        | {"label": ints(1)}
        for _ in range(2048 * scale)
    ]


def short_strings(rng: random.Random, scale: int) -> Data:
    """Categories as short text, and a list of words."""
    spec: Spec = {}
    words = [rng.randbytes(rng.randint(1, 7)).hex() for _ in range(3000)]
    keys = [f"cat_{i}" for i in range(24)]
    for key in keys:
        add_dense(spec, key, "string", [], [""])
    add_ragged(spec, "title", "string")
    return spec, [
        {key: strings(rng.choice(words)) for key in keys if rng.random() < 0.85}
        | {"title": strings(*rng.choices(words, k=rng.randint(3, 60)))}
        for _ in range(2048 * scale)
    ]


def qualified_keys(rng: random.Random, scale: int) -> Data:
    """Keys of 35 to 90 bytes that share their beginnings and ends."""
    spec: Spec = {}
    keys = [f"features/engagement/{'w' * rng.randrange(55)}{i}/normalized_v2" for i in range(100)]
    for i, key in enumerate(keys):
        add_dense(spec, key, "int64" if i % 3 == 0 else "float", [], [0])
    return spec, [
        {
            key: ints(skewed(rng, 10**5)) if i % 3 == 0 else floats(rng.random())
            for i, key in enumerate(keys)
            if rng.random() < 0.95
        }
        for _ in range(1024 * scale)
    ]


def padded_labels(rng: random.Random, scale: int) -> Data:
    """Long lists in which -100, a varint of 10 bytes, masks part of the tokens."""
    spec: Spec = {}
    add_dense(spec, "labels", "int64", [1024])
    records = []
    for _ in range(256 * scale):
        masked = rng.randint(100, 900)
        tokens = [skewed(rng, 128000) for _ in range(1024 - masked)]
        records.append({"labels": ints(*[-100] * masked, *tokens)})
    return spec, records


def rare_tags(rng: random.Random, scale: int) -> Data:
    """600 sparse keys of strings and floats: a few in most records, and most in few."""
    spec: Spec = {}
    keys = [f"attribute.{letters(rng, rng.randint(3, 24))}.{i}" for i in range(600)]
    for i, key in enumerate(keys):
        add_sparse(spec, key, "float" if i % 2 else "string")

    def value(i: int) -> bytes:
        count = rng.randint(1, 3)
        if i % 2:
            return floats(*[rng.random() for _ in range(count)])
        return strings(*[letters(rng, rng.randint(2, 12)) for _ in range(count)])

    return spec, [
        {keys[i]: value(i) for i in [skewed(rng, len(keys)) for _ in range(30)]}
        for _ in range(2048 * scale)
    ]


def sparse_scalars(rng: random.Random, scale: int) -> Data:
    """A table read as TFX reads it: each of 36 columns is sparse, with one value or none."""
    spec: Spec = {}
    words = [letters(rng, rng.randint(2, 20)) for _ in range(200)]
    makers = {
        "int64": lambda: ints(skewed(rng, 10**9)),
        "float": lambda: floats(rng.random()),
        "string": lambda: strings(rng.choice(words)),
    }
    columns = {f"{letters(rng, rng.randint(3, 18))}_{i}": [*makers][i % 3] for i in range(36)}
    for key, dtype in columns.items():
        add_sparse(spec, key, dtype)
    return spec, [
        {key: makers[dtype]() for key, dtype in columns.items() if rng.random() < 0.97}
        for _ in range(2048 * scale)
    ]


def deltas(rng: random.Random, scale: int) -> Data:
    """Lists of small differences, so that varints of 1, 2 and 10 bytes come in no order."""
    spec: Spec = {}
    keys = ["dx", "dy", "pressure"]
    for key in keys:
        add_ragged(spec, key, "int64")
    lengths = [rng.randint(10, 200) for _ in range(1024 * scale)]
    return spec, [
        {key: ints(*[round(rng.gauss(0, 90)) for _ in range(length)]) for key in keys}
        for length in lengths
    ]


def passages(rng: random.Random, scale: int) -> Data:
    """Texts and vectors of 30 to 600 bytes, whose lengths take one byte or two."""
    spec: Spec = {}
    text = letters(rng, 1000)
    widths = {f"tower_{i}/embedding": rng.choice([8, 16, 32, 64]) for i in range(6)}
    for key, width in widths.items():
        add_dense(spec, key, "float", [width])
    add_dense(spec, "question", "string", [])
    add_ragged(spec, "answers", "string")

    def passage() -> str:
        return text[rng.randrange(400) :][: 30 + skewed(rng, 570)]

    return spec, [
        {key: floats(*[rng.random() for _ in range(width)]) for key, width in widths.items()}
        | {"question": strings(passage())}
        | {"answers": strings(*[passage() for _ in range(rng.randint(1, 4))])}
        for _ in range(2048 * scale)
    ]


def defaulted(rng: random.Random, scale: int) -> Data:
    """300 dense scalars with defaults, of which a record has a tenth, in sorted order."""
    spec: Spec = {}
    keys = sorted(f"sensor_{i}" for i in range(300))
    for key in keys:
        add_dense(spec, key, "float", [], [0.0])
    return spec, [
        {key: floats(rng.random()) for key in keys if rng.random() < 0.1}
        for _ in range(2048 * scale)
    ]


def unpacked(rng: random.Random, scale: int) -> Data:
    """Each number is a field of its own, as writers with a proto2 schema leave them."""
    spec: Spec = {}
    add_dense(spec, "position", "float", [32])
    add_sparse(spec, "ids", "int64")

    def record() -> dict[str, bytes]:
        position = (fixed32_field(1, float32(rng.random())) for _ in range(32))
        ids = (varint_field(1, skewed(rng, 30000)) for _ in range(rng.randint(1, 40)))
        return {"position": delimited(2, b"".join(position)), "ids": delimited(3, b"".join(ids))}

    return spec, [record() for _ in range(4096 * scale)]


def some_clicks(rng: random.Random, scale: int) -> Data:
    """A model reads every other key of click logs whose key order changes with every record."""
    spec, records = clicks_shuffled(rng, scale)
    return {name: column[::2] for name, column in spec.items()}, records


def _spec_of(key_count: int, rng: random.Random, scale: int) -> Data:
    """Records of 25 out of 200 keys, which are the same whatever else the spec lists."""
    spec: Spec = {}
    keys = [f"token={i}" for i in range(key_count)]
    for key in keys:
        add_sparse(spec, key, "int64")
    return spec, [
        {key: ints(rng.randint(1, 9)) for key in rng.sample(keys[:200], 25)}
        for _ in range(4096 * scale)
    ]


def sparse_200(rng: random.Random, scale: int) -> Data:
    return _spec_of(200, rng, scale)


def sparse_2000(rng: random.Random, scale: int) -> Data:
    return _spec_of(2000, rng, scale)


AWKWARD = (one_hot, hash_bags, short_strings, qualified_keys, padded_labels)
# Outside the headline: they show whether a gain on those is general.
OTHERS = (rare_tags, sparse_scalars, deltas, passages, defaulted, unpacked, some_clicks)
