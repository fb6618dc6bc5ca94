"""Holds our tensors to TensorFlow's, so that both sides are known to do the same work."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np

from peer import Outputs, RawOp
from service import parse_path, serving
from support.client import PROTOBUF
from workload import Workload


def same_bits(ours: Any, theirs: Any) -> bool:
    """Compares two flat or shaped arrays in row-major order."""
    if theirs.dtype == object:
        return list(ours) == list(theirs.flat)
    return bool(np.asarray(ours, theirs.dtype).tobytes() == theirs.tobytes())


def _part(output: Any, name: str) -> Any:
    if name == "nested_row_splits":
        return np.concatenate(output[name])
    if name == "values" and output["dtype"] == "string":
        return [base64.b64decode(v["b64"] if isinstance(v, dict) else v) for v in output[name]]
    return output[name]


def check_response(workload: Workload, response: Any, expected: Outputs) -> None:
    """`response` is JSON with bytes=base64."""
    found = response["outputs"] | response.get("sequence_outputs", {})
    assert found.keys() == expected.keys(), f"{workload.name}: the outputs are not TensorFlow's"
    for key, parts in expected.items():
        for name, array in parts.items():
            same = same_bits(_part(found[key], name), array)
            assert same, f"{workload.name}: {name} of {key!r} differs from TensorFlow's"


def check_tensors(workload: Workload, env: Mapping[str, str] | None = None) -> None:
    with serving(workload, env=env) as daemon:
        body = workload.batch_path.read_bytes()
        reply = daemon.post(f"{parse_path(workload)}?bytes=base64", body, PROTOBUF)
    assert reply.status == 200, f"{workload.name}: {reply.error}"
    check_response(workload, reply.json(), RawOp(workload).outputs())
