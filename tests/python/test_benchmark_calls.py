"""Every public function and method has a row in the benchmark."""

import inspect
import runpy

import exampled
from support import ROOT

NEED_TORCH = {"to", "pin_memory"}


def test_every_call():
    calls = runpy.run_path(str(ROOT / "bench/interface_cases.py"))["CALLS"]
    statements = " ".join(call.statement for call in calls.values())
    classes = [
        each for name in exampled.__all__ if inspect.isclass(each := getattr(exampled, name))
    ]
    names = {
        name
        for owner in (exampled, *classes)
        for name, _ in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_")
    }
    assert {"open", "batches"} <= names
    assert {name for name in names if f".{name}(" not in statements} == NEED_TORCH
