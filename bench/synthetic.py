"""Generators of synthetic specs and records. The same seed always gives the same bytes."""

import random
import string
from collections.abc import Callable
from typing import Any

from support.records import floats, ints, strings

Record = dict[str, bytes]  # Serialized Feature messages, by key.
Spec = dict[str, Any]  # In op form, unless it has sequence_features.
Data = tuple[Spec, list[Record]]
Generator = Callable[[random.Random, int], Data]  # The number multiplies the batch size.

KEY_SIZE = 48


def add_dense(spec: Spec, key: str, dtype: str, shape: list[int], default: Any = None) -> None:
    for name, value in (("keys", key), ("types", dtype), ("shapes", shape), ("defaults", default)):
        spec.setdefault(f"dense_{name}", []).append(value)


def add_sparse(spec: Spec, key: str, dtype: str) -> None:
    spec.setdefault("sparse_keys", []).append(key)
    spec.setdefault("sparse_types", []).append(dtype)


def add_ragged(spec: Spec, key: str, dtype: str) -> None:
    spec.setdefault("ragged_keys", []).append(key)
    spec.setdefault("ragged_value_types", []).append(dtype)
    spec.setdefault("ragged_split_types", []).append("int64")


def skewed(rng: random.Random, limit: int) -> int:
    """An id below `limit`, log-uniform as vocabularies are."""
    return int(limit ** rng.random()) - 1


def clicks(rng: random.Random, scale: int, width: int = 1) -> Data:
    """Click logs: 40 scalars, a tenth of them absent, keys in the writer's one order."""
    spec: Spec = {}
    add_dense(spec, "label", "int64", [])
    for i in range(13 * width):
        add_dense(spec, f"int-feature-{i + 1}", "float", [], [0.0])
    for i in range(27 * width - 1):
        add_dense(spec, f"categorical-feature-{i + 13 * width + 1}", "int64", [], [-1])
    columns = list(zip(spec["dense_keys"], spec["dense_types"], strict=True))[1:]
    rng.shuffle(columns)
    absent = {key: rng.choice([0, 0, 0, 0.05, 0.45]) for key, _ in columns}
    vocabulary = {key: 1 << rng.choice([4, 7, 12, 20, 32]) for key, _ in columns}
    records = []
    for _ in range(4096 * scale):
        record = {"label": ints(rng.randrange(2))}
        for key, dtype in columns:
            if rng.random() < absent[key]:
                continue
            if dtype == "float":
                record[key] = floats(rng.expovariate(0.1))
            else:
                record[key] = ints(rng.randrange(vocabulary[key]))
        records.append(record)
    return spec, records


def clicks_shuffled(rng: random.Random, scale: int) -> Data:
    """Click logs whose key order changes with every record, as C++ protobuf maps do."""
    spec, records = clicks(rng, scale)
    return spec, [dict(rng.sample(list(r.items()), len(r))) for r in records]


def tabular(rng: random.Random, scale: int) -> Data:
    """Short strings and numbers, dense and sparse."""
    words = [
        bytes(rng.choices(b"abcdefghijklmnopqrstuvwxyz", k=rng.randint(3, 30))) for _ in range(500)
    ]
    spec: Spec = {}
    for i in range(6):
        add_dense(spec, f"amount_{i}", "float", [1], [0.0])
        add_dense(spec, f"category_{i}", "string", [], [""])
    for i in range(4):
        add_sparse(spec, f"tags_{i}", "string")
        add_sparse(spec, f"related_ids_{i}", "int64")
    records = []
    for _ in range(4096 * scale):
        record = {}
        for i in range(6):
            record[f"amount_{i}"] = floats(rng.uniform(0, 100))
            record[f"category_{i}"] = strings(rng.choice(words))
        for i in range(4):
            record[f"tags_{i}"] = strings(*rng.choices(words, k=rng.randrange(5)))
            record[f"related_ids_{i}"] = ints(
                *[skewed(rng, 10**7) for _ in range(rng.randrange(6))]
            )
        records.append(record)
    return spec, records


def wide(rng: random.Random, scale: int) -> Data:
    """A feature store's log: 400 features in each record, 40 of them wanted."""
    groups = ["user", "item", "query", "context"]
    keys = [f"{rng.choice(groups)}/{'x' * rng.randrange(12)}signal_{i}" for i in range(400)]
    dtypes = {key: rng.choice(["float", "int64"]) for key in keys}
    spec: Spec = {}
    for key in rng.sample(keys, 40):
        add_dense(spec, key, dtypes[key], [], [0])
    records = [
        {
            key: floats(rng.random()) if dtypes[key] == "float" else ints(skewed(rng, 10**6))
            for key in keys
            if rng.random() < 0.98
        }
        for _ in range(512 * scale)
    ]
    return spec, records


def tokens(rng: random.Random, scale: int) -> Data:
    """Language-model input: three lists of 512 small integers."""
    spec: Spec = {}
    for key in ("input_ids", "input_mask", "segment_ids"):
        add_dense(spec, key, "int64", [512])
    add_dense(spec, "label", "int64", [1])
    records = []
    for _ in range(512 * scale):
        used = rng.randint(256, 512)
        first, padding = rng.randrange(used), [0] * (512 - used)
        records.append(
            {
                "input_ids": ints(*[skewed(rng, 30522) for _ in range(used)] + padding),
                "input_mask": ints(*[1] * used + padding),
                "segment_ids": ints(*[0] * first + [1] * (used - first) + padding),
                "label": ints(rng.randrange(3)),
            }
        )
    return spec, records


def history(rng: random.Random, scale: int) -> Data:
    """Recommender histories: ragged, sparse and padded lists of large ids."""
    spec: Spec = {}
    add_dense(spec, "user_id", "int64", [])
    add_dense(spec, "ratings", "float", [-1], [0.0])
    add_sparse(spec, "item_ids", "int64")
    add_ragged(spec, "timestamps", "int64")
    records = []
    for _ in range(2048 * scale):
        length = rng.randint(1, 100)
        records.append(
            {
                "user_id": ints(rng.getrandbits(64) - (1 << 63)),
                "item_ids": ints(*[skewed(rng, 1 << 32) for _ in range(length)]),
                "timestamps": ints(*[1_700_000_000 + rng.randrange(10**7) for _ in range(length)]),
                "ratings": floats(*[rng.randint(1, 10) / 2 for _ in range(length)]),
            }
        )
    return spec, records


def embeddings(rng: random.Random, scale: int) -> Data:
    """Long float lists: bound by memory copies."""
    spec: Spec = {}
    add_dense(spec, "mean_rgb", "float", [1024])
    add_dense(spec, "mean_audio", "float", [128])
    add_sparse(spec, "labels", "int64")
    records = [
        {
            "mean_rgb": floats(*[rng.gauss(0, 1) for _ in range(1024)]),
            "mean_audio": floats(*[rng.gauss(0, 1) for _ in range(128)]),
            "labels": ints(*[skewed(rng, 3862) for _ in range(rng.randint(1, 6))]),
        }
        for _ in range(1024 * scale)
    ]
    return spec, records


def images(rng: random.Random, scale: int) -> Data:
    """Detection data: one large byte string and a few boxes."""
    corners = [f"image/object/bbox/{c}" for c in ("xmin", "xmax", "ymin", "ymax")]
    spec: Spec = {}
    add_dense(spec, "image/encoded", "string", [])
    add_dense(spec, "image/height", "int64", [])
    for key in corners:
        add_sparse(spec, key, "float")
    records = []
    for _ in range(64 * scale):
        boxes = rng.randint(1, 12)
        record = {key: floats(*[rng.random() for _ in range(boxes)]) for key in corners}
        record["image/encoded"] = strings(rng.randbytes(rng.randint(50_000, 150_000)))
        record["image/height"] = ints(rng.randint(200, 1200))
        records.append(record)
    return spec, records


def photos(rng: random.Random, scale: int) -> Data:
    """Classification data: one large byte string and a label."""
    spec: Spec = {}
    add_dense(spec, "image", "string", [])
    add_dense(spec, "label", "int64", [])
    pictures = (rng.randbytes(rng.randint(50_000, 150_000)) for _ in range(64 * scale))
    return spec, [{"image": strings(each), "label": ints(rng.randrange(1000))} for each in pictures]


def clicks_400(rng: random.Random, scale: int) -> Data:
    """Click logs with ten times the features."""
    return clicks(rng, scale, width=10)


def small(rng: random.Random, scale: int) -> Data:
    """What a small model takes: three scalars."""
    spec: Spec = {}
    for key, dtype in (("age", "int64"), ("score", "float"), ("country", "string")):
        add_dense(spec, key, dtype, [])
    return spec, [
        {
            "age": ints(rng.randrange(100)),
            "score": floats(rng.random()),
            "country": strings(letters(rng, 2)),
        }
        for _ in range(scale)
    ]


def keyed(rng: random.Random, scale: int, make_key: Callable[[int], str]) -> Data:
    """Thousands of scalars, enough to show any cost that is quadratic in the number of keys."""
    keys = [make_key(i) for i in range(4096)]
    spec: Spec = {}
    for key in keys:
        add_dense(spec, key, "int64", [])
    return spec, [{key: ints(rng.randrange(100)) for key in keys} for _ in range(16 * scale)]


def letters(rng: random.Random, count: int) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=count))


def ordinary_keys(rng: random.Random, scale: int) -> Data:
    return keyed(rng, scale, lambda _: letters(rng, KEY_SIZE))


def colliding_keys(rng: random.Random, scale: int) -> Data:
    """Alike in all that the decoder's quick hash reads: first 8 bytes, last 8 bytes and length."""
    return keyed(rng, scale, lambda _: f"feature/{letters(rng, KEY_SIZE - 16)}/average")


def middle_keys(rng: random.Random, scale: int) -> Data:
    """Alike but for four digits in the middle, so that comparing two of them takes long too."""
    return keyed(rng, scale, lambda i: f"{i:04}".center(KEY_SIZE, "x"))


PARSE_BOUND = (clicks, clicks_shuffled, tabular, wide, tokens, history)
COPY_BOUND = (embeddings, images)
