"""Decodes tf.Example records as TensorFlow does: in this process, or through the daemon."""

from typing import TYPE_CHECKING

from exampled._arrow import skipped_records
from exampled._augment import RandomResizedCrop
from exampled._dataset import Dataset
from exampled._dataset import open as open
from exampled._errors import DataError, DataWarning, Error, UnavailableError
from exampled._jax import register_pytrees as _register_pytrees
from exampled._loader import Loader
from exampled._mix import Mix, mix
from exampled._parse import inspect as inspect
from exampled._parse import load_spec, parse, parse_arrow, validate
from exampled._spec import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    SparseFeature,
    VarLenFeature,
)
from exampled._tensors import Batch, RaggedTensor, SparseTensor
from exampled._version import __version__ as __version__
from exampled._writer import Writer, serialize

# `open` and `inspect` are left out, as `import *` would hide Python's own.
__all__ = [
    "Batch",
    "Client",
    "DataError",
    "DataWarning",
    "Dataset",
    "Error",
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "Loader",
    "Mix",
    "RaggedFeature",
    "RaggedTensor",
    "RandomResizedCrop",
    "SparseFeature",
    "SparseTensor",
    "UnavailableError",
    "VarLenFeature",
    "Writer",
    "load_spec",
    "mix",
    "parse",
    "parse_arrow",
    "serialize",
    "skipped_records",
    "validate",
]

_register_pytrees()

if TYPE_CHECKING:
    from exampled._client import Client
else:

    def __getattr__(name: str) -> object:
        """Imports Client on first use, as its libraries take as long to import as NumPy."""
        if name != "Client":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from exampled._client import Client

        return Client

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
