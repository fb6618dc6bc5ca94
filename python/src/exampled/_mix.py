"""Several datasets, read as one in given proportions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from exampled._arguments import float_array, integer
from exampled._dataset import Dataset
from exampled._errors import Error
from exampled._extension import native
from exampled._loader import Source
from exampled._repr import describe_mix

if TYPE_CHECKING:
    from exampled._native import DecoderHandle, MixHandle


def mix(datasets: Iterable[Dataset], weights: Sequence[float], records: int | None = None) -> Mix:
    """Mixes datasets that have one spec, in proportion to their weights.

    An epoch has `records` records, by default as many as the datasets together. Each dataset gives
    all its records before it repeats one, across epochs too.
    """
    return Mix(datasets, weights, records)


class Mix(Source):
    """Several datasets that are read as one, as `mix` returns them. Iterate over its `batches`."""

    _handle: MixHandle

    def __init__(
        self, datasets: Iterable[Dataset], weights: Sequence[float], records: int | None
    ) -> None:
        sources = [] if isinstance(datasets, Source) else list(datasets)
        if any(isinstance(source, Mix) for source in sources):
            raise TypeError("a mix cannot be mixed again; give all the datasets to one mix")
        if not sources or not all(isinstance(source, Dataset) for source in sources):
            raise TypeError("datasets must be a list of one or more datasets")
        shares = float_array(weights, "weights")
        if len(shares) != len(sources):
            raise ValueError(f"there are {len(sources)} datasets, but {len(shares)} weights")
        if records is not None and (records := integer(records, "records")) < 1:
            raise ValueError(f"records must be 1 or more, not {records}")
        for number, source in enumerate(sources[1:], 1):
            _check_alike(sources[0], source, number)
        total = sum(map(len, sources))  # Counting may be long, and here Ctrl-C can end it.
        self._sources, self._weights = sources, shares.tolist()
        self._records = total if records is None else records
        self._handle = tuple(source._handle for source in sources), shares, self._records
        native.new_loader(self._handle, self._decoder, 1)  # This checks the weights.

    def __reduce__(self) -> tuple[Any, ...]:
        return mix, (self._sources, self._weights, self._records)

    def __repr__(self) -> str:
        return describe_mix(self._weights, self._records, native.parse(self._decoder, [], ()))

    def __len__(self) -> int:
        """The number of records in an epoch."""
        return self._records

    def __getitem__(self, index: object) -> NoReturn:
        raise TypeError("a mix cannot be indexed or given to a DataLoader; iterate its batches()")

    @property
    def _decoder(self) -> DecoderHandle:
        return self._sources[0]._decoder


def _check_alike(first: Dataset, other: Dataset, number: int) -> None:
    """One decoder reads all the sources, so it must suit each."""
    options = [each._options._replace(strings="binary")._asdict() for each in (first, other)]
    if path := _difference(first.spec, other.spec):
        differing = f"their specs differ in {'.'.join(path)!r}; open both with one spec"
    elif path := _difference(*options):
        differing = f"they were opened with different values of {path[0]}"
    else:
        return
    raise Error(f"datasets 0 and {number} cannot be mixed, as {differing}", "invalid_request")


def _difference(left: Mapping[str, Any], right: Mapping[str, Any]) -> list[str]:
    """The path to the first member in which two documents differ, or an empty list."""
    for name in {**left, **right}:
        one, other = left.get(name), right.get(name)
        if isinstance(one, dict) and isinstance(other, dict):
            if path := _difference(one, other):
                return [name, *path]
        elif repr(one) != repr(other):  # A default value may be NaN.
            return [name]
    return []
