"""Generators of SequenceExamples. The values of a feature list's key are its serialized steps."""

import random
from typing import Any

from support.records import floats, ints, steps, strings
from synthetic import Data, letters, skewed


def _scalar(dtype: str) -> dict[str, Any]:
    return {"kind": "FixedLenFeature", "dtype": dtype, "shape": []}


def _padded(dtype: str, *shape: int) -> dict[str, Any]:
    return {"kind": "FixedLenSequenceFeature", "dtype": dtype, "shape": shape}


def ranked_results(rng: random.Random, scale: int) -> Data:
    """A query with 2 to 30 results, each of which is a step of 40 floats' lists and a label's."""
    keys = [f"signal_{i}" for i in range(40)]
    lists = dict.fromkeys(keys, _padded("float")) | {"relevance": _padded("int64")}
    counts = [rng.randint(2, 30) for _ in range(512 * scale)]
    return {"context_features": {"query": _scalar("int64")}, "sequence_features": lists}, [
        {"query": ints(query)}
        | {key: steps(*[floats(rng.random()) for _ in range(count)]) for key in keys}
        | {"relevance": steps(*[ints(rng.randrange(5)) for _ in range(count)])}
        for query, count in enumerate(counts)
    ]


def tagged_tokens(rng: random.Random, scale: int) -> Data:
    """Sentences of 3 to 60 steps, each with one token's id and its tag."""
    lists = {"tokens": _padded("int64"), "tags": _padded("int64")}
    counts = [rng.randint(3, 60) for _ in range(2048 * scale)]
    return {"context_features": {"length": _scalar("int64")}, "sequence_features": lists}, [
        {
            "length": ints(count),
            "tokens": steps(*[ints(skewed(rng, 30000)) for _ in range(count)]),
            "tags": steps(*[ints(rng.randrange(9)) for _ in range(count)]),
        }
        for count in counts
    ]


def speech_frames(rng: random.Random, scale: int) -> Data:
    """Utterances of 3 to 60 steps, each with 13 coefficients and a word."""
    lists = {"mfcc": _padded("float", 13), "words": _padded("string")}
    counts = [rng.randint(3, 60) for _ in range(1024 * scale)]
    return {"context_features": {"speaker": _scalar("string")}, "sequence_features": lists}, [
        {
            "speaker": strings(letters(rng, 6)),
            "mfcc": steps(*[floats(*[rng.random() for _ in range(13)]) for _ in range(count)]),
            "words": steps(*[strings(letters(rng, rng.randint(1, 12))) for _ in range(count)]),
        }
        for count in counts
    ]


SEQUENCES = (ranked_results, tagged_tokens, speech_frames)
