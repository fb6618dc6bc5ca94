"""Batch, SparseTensor and RaggedTensor as JAX's pytrees. It is imported only after JAX."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import numpy as np

from exampled._tensors import Batch, RaggedTensor, SparseTensor

_NESTED_MEMBERS = ("sequences", "lengths", "records", "sources")  # Those that hold arrays.


@dataclass(frozen=True)
class _Rest:
    """What JAX cannot hold of a batch: its strings, and its errors."""

    outputs: dict[str, Any]
    sequences: dict[str, Any]
    skipped: list[Any]
    shapes: list[Any]  # Of the arrays that it goes with.


@dataclass(frozen=True)
class _Structure:
    """The static part of a batch. `jax.jit` compiles once for all the batches in which it is equal,
    so `rest`, which differs in each, is not compared."""

    names: tuple[str, ...]
    members: tuple[str, ...]
    batch_size: int | None
    rest: _Rest | None = field(compare=False, repr=False)


def _is_strings(value: object) -> bool:
    if isinstance(value, (SparseTensor, RaggedTensor)):
        value = value.values if isinstance(value, SparseTensor) else value.flat_values
    return isinstance(value, np.ndarray) and value.dtype.kind in "OSUT"


def _partition(tensors: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The numbers, and the strings."""
    strings = {name: value for name, value in tensors.items() if _is_strings(value)}
    return {name: tensors[name] for name in sorted(tensors) if name not in strings}, strings


def _concrete_shapes(children: Iterable[Any]) -> list[Any]:
    """The shape of each leaf, or None for one that is no array or is being traced."""
    jax = sys.modules["jax"]
    return [
        None if isinstance(leaf, jax.core.Tracer) else getattr(leaf, "shape", None)
        for leaf in jax.tree_util.tree_leaves(children)
    ]


def _flatten_batch(batch: Batch) -> tuple[list[Any], _Structure]:
    given = vars(batch)
    numbers, strings = _partition(batch)
    members = {name: given[name] for name in _NESTED_MEMBERS if name in given}
    string_sequences: dict[str, Any] = {}
    if isinstance(members.get("sequences"), dict):
        members["sequences"], string_sequences = _partition(members["sequences"])
    children = [*numbers.values(), *members.values()]
    rest = None
    if strings or string_sequences or given.get("skipped"):
        rest = _Rest(
            strings, string_sequences, given.get("skipped", []), _concrete_shapes(children)
        )
    return children, _Structure(tuple(numbers), tuple(members), given.get("batch_size"), rest)


def _flatten_batch_with_keys(batch: Batch) -> tuple[list[tuple[Any, Any]], _Structure]:
    tree_util = sys.modules["jax"].tree_util
    children, structure = _flatten_batch(batch)
    keys = *map(tree_util.DictKey, structure.names), *map(tree_util.GetAttrKey, structure.members)
    return list(zip(keys, children, strict=True)), structure


def _unflatten_batch(structure: _Structure, children: Sequence[Any]) -> Batch:
    count = len(structure.names)
    batch = Batch(zip(structure.names, children[:count], strict=True))
    vars(batch).update(zip(structure.members, children[count:], strict=True), skipped=[])
    if structure.batch_size is not None:
        batch.batch_size = structure.batch_size
    if structure.rest and _goes_with(structure.rest, children):
        batch.update(structure.rest.outputs)
        batch.skipped = structure.rest.skipped
        if structure.rest.sequences:
            batch.sequences = batch.sequences | structure.rest.sequences
    return batch


def _goes_with(rest: _Rest, children: Sequence[Any]) -> bool:
    """A traced function must not see the strings, or its compiled form would return the first
    batch's for every batch. Nor do they go with arrays that have been sliced or stacked."""
    shapes = _concrete_shapes(children)
    return shapes == rest.shapes and bool(shapes) and None not in shapes


def register(jax: ModuleType) -> None:
    tree_util = jax.tree_util
    tree_util.register_pytree_with_keys(
        Batch, _flatten_batch_with_keys, _unflatten_batch, _flatten_batch
    )
    for kind in SparseTensor, RaggedTensor:
        _register_tensor(tree_util, kind)


def _register_tensor(tree_util: Any, kind: type[SparseTensor | RaggedTensor]) -> None:
    names = kind.__match_args__
    tree_util.register_pytree_with_keys(
        kind,
        lambda tensor: (
            [(tree_util.GetAttrKey(each), getattr(tensor, each)) for each in names],
            (),
        ),
        lambda _, parts: kind(*parts),
    )
