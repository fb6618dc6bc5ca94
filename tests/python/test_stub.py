"""_native.pyi declares the extension's functions, each with the right number of arguments."""

import ast
import re

import pytest

from exampled import _native
from support import ROOT


def test_the_stub_declares_the_extensions_functions():
    stub = ast.parse((ROOT / "python/src/exampled/_native.pyi").read_text())
    declared = {
        node.name: None if node.args.vararg else len(node.args.posonlyargs)
        for node in stub.body
        if isinstance(node, ast.FunctionDef)
    }
    defined = {}
    for name, function in vars(_native).items():
        if name == "memoized":  # It passes any number of arguments on to the first.
            assert function(max, *range(20)) == 19
            defined[name] = None
        elif callable(function):
            # C functions have no signature, but say how many arguments they take.
            with pytest.raises(TypeError, match="20") as refusal:
                function(*[None] * 20)
            count = re.search(r"\b(\d+|one) arguments?\b", str(refusal.value))[1]
            defined[name] = 1 if count == "one" else int(count)
    assert declared == defined
