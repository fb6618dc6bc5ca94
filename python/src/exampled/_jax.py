"""Registers the pytrees once the program has imported JAX, whenever that is."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


def _register(jax: ModuleType) -> None:
    from exampled import _pytrees

    _pytrees.register(jax)


class _Finder:
    """An entry of sys.meta_path that has JAX's own loader followed by the registration."""

    def __init__(self) -> None:
        self.is_active = True

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "jax" or not self.is_active:
            return None
        self.is_active = False  # So that the other finders are asked.
        try:
            spec = find_spec(name)
        finally:
            self.is_active = True
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, self)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, finder: _Finder) -> None:
        self._loader, self._finder = loader, finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        if self._finder.is_active and hasattr(module, "tree_util"):
            self._finder.is_active = False
            _register(module)


def register_pytrees() -> None:
    """Does so now if JAX has been imported, and otherwise when it is. Importing JAX here would
    cost every program a second."""
    if not sys.modules.get("jax"):
        sys.meta_path.insert(0, _Finder())
    elif hasattr(jax := import_module("jax"), "tree_util"):
        _register(jax)
