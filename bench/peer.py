"""TensorFlow's side of the benchmark."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from timing import Timing, call_timer
from workload import Workload

VERSION: str = tf.__version__
DTYPES = {"int64": tf.int64, "int32": tf.int32, "float": tf.float32, "string": tf.string}

# The arrays of each output, by its name and then by their name in a JSON response.
Outputs = dict[str, dict[str, Any]]


class Feature(NamedTuple):
    kind: str  # "dense", "sparse" or "ragged"
    key: str
    dtype: str
    shape: tuple[int, ...] = ()
    default: Any = None
    splits: str = "int32"


def use_cores(count: int) -> None:
    """Sizes the thread pools. TensorFlow allows this only before its first op."""
    tf.config.threading.set_intra_op_parallelism_threads(count)
    tf.config.threading.set_inter_op_parallelism_threads(count)


def read_records(workload: Workload) -> list[bytes]:
    return list(tf.train.BytesList.FromString(workload.batch_path.read_bytes()).value)


def op_form(spec: Any) -> list[Feature]:
    def columns(kind: str, *names: str) -> Any:
        return zip(*(spec.get(f"{kind}_{name}", []) for name in names), strict=True)

    dense = columns("dense", "keys", "types", "shapes", "defaults")
    ragged = columns("ragged", "keys", "value_types", "split_types")
    return [
        *(Feature("dense", key, dtype, tuple(shape), fill) for key, dtype, shape, fill in dense),
        *(Feature("sparse", key, dtype) for key, dtype in columns("sparse", "keys", "types")),
        *(Feature("ragged", key, dtype, splits=splits) for key, dtype, splits in ragged),
    ]


def _feature_form(features: Any) -> list[Feature]:
    """Takes the kinds that the ops produce with no further step."""
    kinds = {"VarLenFeature": "sparse", "RaggedFeature": "ragged"}
    kinds |= dict.fromkeys(("FixedLenFeature", "FixedLenSequenceFeature"), "dense")
    return [
        Feature(kinds[f["kind"]], key, f["dtype"], (*f.get("shape", []),), f.get("default_value"))
        for key, f in features.items()
    ]


def _of_kind(features: list[Feature], kind: str) -> list[Feature]:
    return [feature for feature in features if feature.kind == kind]


def _default(feature: Feature) -> Any:
    if feature.default is None:
        return tf.constant([], DTYPES[feature.dtype])
    shape = () if -1 in feature.shape else feature.shape
    return tf.constant(feature.default, DTYPES[feature.dtype], shape)


def _arguments(features: list[Feature], prefix: str = "") -> dict[str, Any]:
    """The arguments that both ops take for one group of features."""
    dense, sparse, ragged = (_of_kind(features, kind) for kind in ("dense", "sparse", "ragged"))
    arguments = {
        "dense_keys": tf.constant([f.key for f in dense], tf.string),
        "dense_defaults": list(map(_default, dense)),
        "dense_shapes": [tf.TensorShape([None if n < 0 else n for n in f.shape]) for f in dense],
        "sparse_keys": tf.constant([f.key for f in sparse], tf.string),
        "sparse_types": [DTYPES[f.dtype] for f in sparse],
        "ragged_keys": tf.constant([f.key for f in ragged], tf.string),
        "ragged_value_types": [DTYPES[f.dtype] for f in ragged],
        "ragged_split_types": [DTYPES[f.splits] for f in ragged],
    }
    return {prefix + name: value for name, value in arguments.items()}


def _outputs(features: list[Feature], result: Any, prefix: str, *splits: str) -> Outputs:
    def arrays(field: str) -> list[Any]:
        return [tensor.numpy() for tensor in getattr(result, prefix + field)]

    outputs: Outputs = {}
    for f, values in zip(_of_kind(features, "dense"), arrays("dense_values"), strict=True):
        outputs[f.key] = {"values": values, "shape": np.array(values.shape)}
    parts = map(arrays, ("sparse_values", "sparse_indices", "sparse_shapes"))
    for f, values, indices, shape in zip(_of_kind(features, "sparse"), *parts, strict=True):
        outputs[f.key] = {"values": values, "indices": indices, "dense_shape": shape}
    parts = map(arrays, ("ragged_values", *splits))
    for f, values, *levels in zip(_of_kind(features, "ragged"), *parts, strict=True):
        outputs[f.key] = {"values": values, "nested_row_splits": np.concatenate(levels)}
    return outputs


class RawOp:
    """ParseExampleV2, or ParseSequenceExampleV2, with every argument already a tensor."""

    def __init__(self, workload: Workload) -> None:
        spec = workload.spec
        self._lists = _feature_form(spec.get("sequence_features", {}))
        features = spec.get("context_features", spec.get("features"))
        self._features = op_form(spec) if features is None else _feature_form(features)
        self._op = tf.raw_ops.ParseSequenceExampleV2 if self._lists else tf.raw_ops.ParseExampleV2
        self._arguments = self._sequence_arguments() if self._lists else self._example_arguments()
        self._serialized = tf.constant(read_records(workload))

    def __call__(self) -> Any:
        return self._op(serialized=self._serialized, **self._arguments)

    def outputs(self) -> Outputs:
        result = self()
        if not self._lists:
            return _outputs(self._features, result, "", "ragged_row_splits")
        splits = ("ragged_outer_splits", "ragged_inner_splits")
        context = _outputs(self._features, result, "context_", "ragged_row_splits")
        return context | _outputs(self._lists, result, "feature_list_", *splits)

    def output_size(self) -> int:
        """The bytes of all its tensors. A string counts for its length."""
        return sum(
            sum(map(len, array.flat)) if array.dtype == object else array.nbytes
            for parts in self.outputs().values()
            for array in parts.values()
        )

    def _example_arguments(self) -> dict[str, Any]:
        return _arguments(self._features) | {
            "names": tf.constant([], tf.string),
            "num_sparse": len(_of_kind(self._features, "sparse")),
        }

    def _sequence_arguments(self) -> dict[str, Any]:
        arguments = _arguments(self._features, "context_")
        arguments |= _arguments(self._lists, "feature_list_")
        del arguments["feature_list_dense_defaults"]
        dense = _of_kind(self._lists, "dense")
        return arguments | {
            "debug_name": tf.constant([], tf.string),
            "feature_list_dense_missing_assumed_empty": tf.zeros([len(dense)], tf.bool),
            "feature_list_dense_types": [DTYPES[f.dtype] for f in dense],
            "Nfeature_list_dense": len(dense),
            "Ncontext_sparse": len(_of_kind(self._features, "sparse")),
            "Nfeature_list_sparse": len(_of_kind(self._lists, "sparse")),
        }


def _dense_features(workload: Workload) -> dict[str, Any]:
    """For tf.io.parse_example, from a spec of dense keys of fixed shape."""
    return {
        f.key: tf.io.FixedLenFeature(f.shape, DTYPES[f.dtype], f.default)
        for f in op_form(workload.spec)
    }


def to_numpy_call(workload: Workload) -> Callable[[], dict[str, Any]]:
    """From a list of bytes to NumPy arrays, as a user of tf.io writes it."""
    records, features = read_records(workload), _dense_features(workload)
    return lambda: {k: v.numpy() for k, v in tf.io.parse_example(records, features).items()}


def _described(f: Feature) -> Any:
    dtype = DTYPES[f.dtype]
    if f.kind == "sparse":
        return tf.io.VarLenFeature(dtype)
    if f.kind == "ragged":
        return tf.io.RaggedFeature(dtype, row_splits_dtype=DTYPES[f.splits])
    if -1 in f.shape:
        return tf.io.FixedLenSequenceFeature(f.shape[1:], dtype, True, f.default[0])
    return tf.io.FixedLenFeature(f.shape, dtype, f.default)


def parse_example_call(workload: Workload) -> Callable[[], list[Any]]:
    """From a list of bytes to the NumPy arrays of features of every kind."""
    records = read_records(workload)
    features = {f.key: _described(f) for f in op_form(workload.spec)}

    def call() -> list[Any]:
        tensors = tf.nest.flatten(tf.io.parse_example(records, features), expand_composites=True)
        return [tensor.numpy() for tensor in tensors]

    return call


def time_dataset(workload: Workload, path: Path, count: int, rounds: int) -> Timing:
    """Times passes of a parallel tf.data pipeline over a file of `count` records."""
    features = _dense_features(workload)
    compression = "GZIP" if path.suffix == ".gz" else ""
    # A large buffer and large batches both make TensorFlow faster than its usual settings do.
    dataset = (
        tf.data.TFRecordDataset(str(path), compression, buffer_size=8 << 20)
        .batch(4096)
        .map(lambda batch: tf.io.parse_example(batch, features), tf.data.AUTOTUNE)
        .prefetch(tf.data.AUTOTUNE)
    )

    def read_all() -> None:
        found = sum(len(next(iter(batch.values()))) for batch in dataset)
        assert found == count, f"tf.data read {found} of {count} records"

    return call_timer(read_all)(rounds)
