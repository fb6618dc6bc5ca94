"""Has TensorFlow Datasets write datasets into the given folder, and records what it reads back."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# TFDS's generated code is older than the protobuf that TensorFlow needs.
os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"
os.environ["NO_GCE_CHECK"] = "true"

import numpy as np
import tensorflow as tf
from google.protobuf import descriptor, message

message.Message.RegisterExtension = staticmethod(lambda extension: None)  # type: ignore[attr-defined]
descriptor.Descriptor._is_map_entry = property(  # type: ignore[attr-defined]
    lambda self: self.GetOptions().map_entry if self.name.endswith("Entry") else False,
    lambda self, value: None,
)

import tensorflow_datasets as tfds  # noqa: E402

tfds.core.utils.gcs_utils._is_gcs_disabled = True

Row = dict[str, Any]
Sequence, Tensor = tfds.features.Sequence, tfds.features.Tensor

_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
_random = np.random.default_rng(1)


def _array(dtype: str, *shape: int) -> Any:
    if dtype.startswith("float"):
        return _random.normal(size=shape).astype(dtype)
    if dtype == "bool":
        return _random.random(shape) < 0.5
    limits = np.iinfo(dtype)
    return _random.integers(limits.min, min(limits.max, 2**63 - 1), shape, dtype)


def _tensors() -> tuple[Row, list[Row]]:
    """Each dtype in each encoding, unknown dimensions, and sequences."""
    plain = {
        f"{encoding}_{dtype}": (dtype, encoding)
        for dtype in _DTYPES.split()
        for encoding in ("none", "bytes", "zlib")
        if encoding == "none" or dtype not in ("uint32", "uint64")  # TFDS cannot read them back.
    }
    features = {
        name: Tensor(shape=(2, 2), dtype=np.dtype(dtype), encoding=encoding)
        for name, (dtype, encoding) in plain.items()
    }
    pair = Tensor(shape=(2,), dtype=np.int16)
    deflated = Tensor(shape=(2,), dtype=np.float16, encoding="zlib")
    features |= {
        "label": tfds.features.ClassLabel(num_classes=4),
        "rows": Tensor(shape=(None, 2), dtype=np.uint8),
        "deflated_rows": Tensor(shape=(None, 2), dtype=np.int32, encoding="zlib"),
        "grid": Tensor(shape=(None, None, 2), dtype=np.uint8, encoding="bytes"),
        "three": Sequence(deflated, length=3),
        "flags": Sequence(np.bool_),
        "nested": Sequence(Sequence(pair)),
        "nested_deflated": Sequence(Sequence(deflated)),
        "nested_members": Sequence({"id": np.int32, "scores": Sequence(np.float16)}),
    }

    def row(size: int) -> Row:
        return {name: _array(dtype, 2, 2) for name, (dtype, _) in plain.items()} | {
            "label": size,
            "rows": _array("uint8", size, 2),
            "deflated_rows": _array("int32", size, 2),
            "grid": _array("uint8", size + 1, 3, 2),
            "three": _array("float16", 3, 2),
            "flags": _array("bool", size),
            "nested": [_array("int16", n, 2) for n in range(size, 0, -1)],
            "nested_deflated": [_array("float16", n, 2) for n in range(size, 0, -1)],
            "nested_members": [{"id": n, "scores": _array("float16", n)} for n in range(size)],
        }

    return features, [row(size) for size in (2, 0, 3)]


def _episodes() -> tuple[Row, list[Row]]:
    """As RLDS lays them out."""
    step = {
        "image": tfds.features.Image(shape=(4, 6, 3), encoding_format="png"),
        "depth": Tensor(shape=(4, 6), dtype=np.uint16, encoding="zlib"),
        "action": Tensor(shape=(2,), dtype=np.float16),
        "is_last": np.bool_,
    }

    def row(task: str, length: int) -> Row:
        steps = [
            {
                "image": np.full((4, 6, 3), (10 * number, 20, 30), np.uint8),
                "depth": _array("uint16", 4, 6),
                "action": _array("float16", 2),
                "is_last": number == length - 1,
            }
            for number in range(length)
        ]
        return {"task": task, "steps": steps}

    rows = [row("reach", 3), row("push", 1), row("lift", 2)]
    return {"task": tfds.features.Text(), "steps": tfds.features.Dataset(step)}, rows


class Point(tfds.features.FeatureConnector):  # type: ignore[misc]
    """A connector of an author's own, of which features.json says nothing but the name."""

    def get_tensor_info(self) -> Row:
        return {"xy": tfds.features.TensorInfo((2,), np.int64)}

    def encode_example(self, value: Any) -> Row:
        return {"xy": value}

    def to_json_content(self) -> Row:
        return {}


def _connectors() -> tuple[Row, list[Row]]:
    """The classes that are neither plain tensors nor images."""
    features = {
        "audio": tfds.features.Audio(dtype=np.int16),
        "stereo": tfds.features.Audio(shape=(None, 2)),
        "boxes": Sequence(tfds.features.BBoxFeature()),
        "fingerprint": tfds.features.Scalar(np.uint64),
        "pair": tfds.features.Translation(["de", "en"]),
        "versions": tfds.features.TranslationVariableLanguages(),
        "dialogues": tfds.features.Dataset({"turns": tfds.features.Dataset(tfds.features.Text())}),
        "point": Point(),
    }

    def row(size: int) -> Row:
        return {
            "audio": _array("int16", size),
            "stereo": _array("int64", size, 2),
            "boxes": [tfds.features.BBox(0.0, 0.0, 0.5, 1 / n) for n in range(1, size)],
            "fingerprint": 2**63 - size,
            "pair": {"de": "ja" * size, "en": "yes"},
            "versions": {"en": ["a"] * size, "fr": "b"},
            "dialogues": [{"turns": ["hi"] * n} for n in range(1, size + 1)],
            "point": [size, -size],
        }

    return features, [row(size) for size in (2, 1, 3)]


def _images() -> tuple[Row, list[Row]]:
    Image, Video = tfds.features.Image, tfds.features.Video
    features = {
        "rgb": Image(shape=(2, 3, 3)),
        "rgba": Image(shape=(2, 3, 4)),
        "grey": Image(shape=(2, 3, 1)),
        "deep": Image(shape=(2, 3, 1), dtype=np.uint16),
        "deep_rgb": Image(shape=(2, 3, 3), dtype=np.uint16),
        "depth": Image(shape=(2, 3, 1), dtype=np.float32),
        "mask": tfds.features.LabeledImage(labels=256, shape=(2, 3, 1)),
        "same_size": Image(),
        "same_depth": Image(shape=(None, None, 1), dtype=np.float32),
        "any_size": Image(),
        "clip": Video(shape=(None, 2, 3, 3)),
        "deep_clip": Video(shape=(2, 2, 3, 1), dtype=np.uint16),
        "views": Sequence(Sequence(Image(shape=(2, 3, 1)))),
    }

    def row(size: int) -> Row:
        shapes: Row = {"same_size": (2, 3, 3), "same_depth": (2, 3, 1), "any_size": (size, 3, 3)}
        shapes |= {"clip": (size, 2, 3, 3), "views": (size, 2, 2, 3, 1)}
        return {
            name: _array(np.dtype(feature.np_dtype).name, *shapes.get(name, feature.shape))
            for name, feature in features.items()
        }

    return features, [row(size) for size in (2, 1, 3)]


def _write(folder: Path, features: Row, rows: list[Row]) -> None:
    folder.mkdir(parents=True)
    identity = tfds.core.DatasetIdentity(folder.name, tfds.core.Version("1.0.0"), str(folder), "")
    info = tfds.core.DatasetInfo(builder=identity, features=tfds.features.FeaturesDict(features))
    writer = tfds.core.SequentialWriter(info, max_examples_per_shard=2)
    writer.initialize_splits(["train"])
    writer.add_examples({"train": rows})
    writer.close_all()


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Row]]:
    if isinstance(value, tf.data.Dataset):
        steps = [dict(_leaves(step, name)) for step in value]
        for key, first in steps[0].items():
            yield key, first | {"values": [step[key]["values"] for step in steps]}
        return
    if isinstance(value, dict):
        for member, item in sorted(value.items()):
            yield from _leaves(item, f"{name}/{member}" if name else member)
        return
    held = value.to_list() if isinstance(value, tf.RaggedTensor) else np.array(value).tolist()
    yield name, {"dtype": value.dtype.name, "values": held}


def _read(folder: Path) -> list[Row]:
    in_order = tfds.ReadConfig(interleave_cycle_length=1)
    records = tfds.builder_from_directory(folder).as_dataset("train", read_config=in_order)
    return [dict(_leaves(record)) for record in records]


def main() -> None:
    out = Path(sys.argv[1])
    for make in _tensors, _episodes, _connectors, _images:
        name, (features, rows) = make.__name__.lstrip("_"), make()
        _write(out / name, features, rows)
        lines = (json.dumps(row, default=bytes.decode) + "\n" for row in _read(out / name))
        (out / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
