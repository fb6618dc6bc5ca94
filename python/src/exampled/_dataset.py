"""The records of some files, by index."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

from exampled._arguments import (
    DEFAULT_MAX_ERRORS,
    DEFAULT_MAX_OUTPUT_BYTES,
    OnError,
    Path,
    Strings,
    check_split,
    encoded_paths,
    float_array,
    signed_seed,
)
from exampled._decoder import (
    DEFAULT_DECODING,
    Decoding,
    LocalSpec,
    Options,
    get_decoder,
    json_of,
    refuse_signature,
)
from exampled._errors import DataError, Error, warn
from exampled._extension import native
from exampled._fs import Store
from exampled._loader import Source
from exampled._repr import describe_dataset
from exampled._tensors import Batch

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from exampled._native import DatasetHandle, DecoderHandle

    Indices = slice | Sequence[int] | NDArray[np.integer[Any]]

_INTEGERS = (int, np.integer)
_ANY_SPEC = b'{"features": {"any": {"kind": "VarLenFeature", "dtype": "int64"}}}'
# Inference fails with these if the records have no keys, or are not Examples. Such records can
# still be counted, and read raw.
_NO_SPEC_CODES = ("missing_feature", "malformed_record")


def open(
    paths: Path | Iterable[Path],
    spec: LocalSpec | None = None,
    *,
    outputs: Iterable[str] | None = None,
    split: str | None = None,
    signature: str | None = None,
    decode: bool | None = None,
    images: bool = False,
    on_error: OnError = "fail",
    max_errors: int = DEFAULT_MAX_ERRORS,
    strings: Strings = "binary",
    max_output_bytes: int = DEFAULT_MAX_OUTPUT_BYTES,
    storage_options: Mapping[str, Any] | None = None,
    progress: bool | None = None,
) -> Dataset:
    """Opens record files as a dataset.

    Args:
        paths: A file, a folder, a pattern, NAME@SHARDS or a URL, or a list of them.
        spec: A dictionary of features, a whole spec, or a path for `load_spec`. Without one, a
            TFDS dataset is read by its features.json, and other records are scanned to infer it.
        outputs: The names of the only outputs to decode.
        split: A TFDS split, or a slice such as "train[:80%]".
        signature: The signature to read, if `spec` is the path of a model.
        decode: False gives TFDS features as they are stored. True also decodes serialized tensors.
        images: Whether to decode the images whose size is fixed.
        on_error: "fail" raises at a bad record, and "skip" leaves it out.
        max_errors: The most records that a call or an epoch may skip.
        strings: Arrow's type for strings, "binary" or "utf8".
        max_output_bytes: The largest size of a batch.
        storage_options: The options that fsspec gets for URLs.
        progress: Whether scans show a progress bar. By default, long ones do on a terminal.
    """
    if spec is None:
        refuse_signature(signature)
    check_split(split)
    decoding = Decoding(decode, images)
    store = Store(storage_options, progress)
    spec_json = None if spec is None else json_of(spec, signature, store, decoding)
    options = Options(on_error, max_errors, strings, max_output_bytes)
    get_decoder(spec_json or _ANY_SPEC, options)  # This checks the spec before any file is read.
    selection = None if outputs is None else _output_list(outputs)
    if not (names := encoded_paths(paths)):
        raise Error("no files were named", "invalid_request")
    data = Dataset(names, split, spec_json, options, storage_options, progress)
    warn(native.dataset_warnings(data._handle))
    if selection is not None:
        whole = get_decoder(data._json(decoding, may_drop_keys=True), options)
        data._spec_json = native.select_outputs(whole, selection)
    try:
        data._json(decoding)
    except DataError as error:
        if error.code not in _NO_SPEC_CODES:
            raise
    return data


def _output_list(outputs: Iterable[str]) -> bytes:
    """Joins the names as `--outputs` takes them."""
    names = list(outputs)
    if isinstance(outputs, str) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"outputs must be a list of names, not {outputs!r}")
    if not names:
        raise Error("outputs is empty; name at least one, or leave it out", "invalid_request")
    escaped = (name.replace("\\", "\\\\").replace(",", "\\,") for name in names)
    return ",".join(escaped).encode(errors="surrogateescape")


class Dataset(Source):
    """The records of some files, as `open` returns them.

    Index a dataset for random access, call `batches` to iterate over it, or give it to a reader of
    Arrow. It can be shared between threads, inherited over fork() and pickled.
    """

    files: list[str]
    """The paths of the files, in the order of their records."""
    _handle: DatasetHandle

    def __init__(
        self,
        names: tuple[bytes, ...],
        split: str | None,
        spec_json: bytes | None,
        options: Options,
        storage_options: Mapping[str, Any] | None,
        progress: bool | None = None,
    ) -> None:
        self._names, self._split, self._spec_json = names, split, spec_json
        self._options, self._storage_options, self._progress = options, storage_options, progress
        skips = options.on_error == "skip"
        store = Store(storage_options, progress)
        self._handle, self.files = native.open_dataset(store, names, split, skips)

    def __reduce__(self) -> tuple[Any, ...]:
        rest = self._spec_json, self._options, self._storage_options, self._progress
        folder = os.fsdecode(native.dataset_folder(self._handle))
        arguments = folder, self._names, self._split, self.files, *rest
        return _reopen, arguments, {"sizes": native.file_sizes(self._handle)}

    def __setstate__(self, state: Mapping[str, list[int]]) -> None:
        """Checks that no file's size has changed. Times are ignored, as copies differ in them."""
        sizes = zip(self.files, state["sizes"], native.file_sizes(self._handle), strict=True)
        for file, then, now in sizes:
            if now != then:
                message = f"the file has {now} bytes, but had {then} when the dataset was opened"
                raise DataError(message, "corrupt_file", path=file)

    def __repr__(self) -> str:
        """Shows the number of records only for a view or a slice, so that no file is read."""
        empty = {} if self._spec_json is None else native.parse(self._decoder, [], ())
        is_view = isinstance(self, _View) or "[" in (self._split or "")
        return describe_dataset(self.files, len(self) if is_view else None, empty)

    def __len__(self) -> int:
        return native.count(self._handle)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: Indices) -> Batch: ...
    def __getitem__(self, index: Any) -> dict[str, Any]:
        """Returns one record with no batch dimension, or a Batch for a slice or a list."""
        if isinstance(index, _INTEGERS) or (not isinstance(index, slice) and np.ndim(index) == 0):
            return native.read_row(self._handle, self._strict_decoder, index)
        return native.read_batch(self._handle, self._decoder, self._positions(index))

    def __getitems__(self, indices: Indices) -> list[dict[str, Any]]:
        """For PyTorch's DataLoader, which collates lists of strings but not arrays of them."""
        rows, skipped = native.read_rows(self._handle, self._decoder, self._positions(indices))
        warn([f"skipped {error}" for error in skipped])
        for name, value in rows[0].items() if rows else ():
            if isinstance(value, np.ndarray) and value.dtype == object:
                for row in rows:
                    row[name] = row[name].tolist()
        return rows

    def raw(self, index: SupportsIndex) -> bytes:
        """Returns a record's bytes, which need not be an Example."""
        return native.read_raw(self._handle, index)

    def select(self, indices: Indices | range) -> Dataset:
        """Returns a dataset of the records at these indices, in this order."""
        count = len(self)
        if isinstance(indices, slice):
            indices = range(count)[indices]
        if isinstance(indices, range) and indices:
            self._position(indices[0]), self._position(indices[-1])
        if not isinstance(indices, range) or (indices and min(indices[0], indices[-1]) < 0):
            return _View(self, native.select_indices(self._handle, self._positions(indices)))
        start, step = indices[0] if indices else 0, indices.step if len(indices) > 1 else 1
        handle = native.select_range(self._handle, start, step, len(indices))
        return _View(self, handle, (Dataset.select, (self, indices)))

    def split(self, fractions: Sequence[float], seed: int = 0) -> list[Dataset]:
        """Divides the records at random, and returns a dataset for each fraction.

        The fractions add up to 1. Each part keeps its records in their order.
        """
        return _parts(self, float_array(fractions, "fractions"), signed_seed(seed))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Streams the records to any reader of Arrow. Each call starts at the first record."""
        return native.export_stream(self._handle, get_decoder(self._json(), self._options), warn)

    def _json(self, decoding: Decoding = DEFAULT_DECODING, may_drop_keys: bool = False) -> bytes:
        """Returns the spec, which is inferred on first use if none was given."""
        if self._spec_json is None:
            self._spec_json, notes = native.infer_spec(self._handle, decoding, may_drop_keys)
            warn(notes)
        return self._spec_json

    @functools.cached_property
    def _decoder(self) -> DecoderHandle:
        return get_decoder(self._json(), self._options._replace(strings="binary"))

    @functools.cached_property
    def _strict_decoder(self) -> DecoderHandle:
        return get_decoder(self._json(), self._options._replace(strings="binary", on_error="fail"))

    def _position(self, index: SupportsIndex) -> int:
        return native.position(self._handle, index)

    def _positions(self, indices: Indices) -> NDArray[np.int64]:
        if isinstance(indices, slice):
            return np.arange(*indices.indices(len(self)), dtype=np.int64)
        given = np.asarray(indices)
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iuO"):
            shape = list(given.shape)
            found = f"{given.dtype} of shape {shape}" if shape else type(indices).__name__
            advice = "; for a mask, give numpy.flatnonzero(mask)" * (given.dtype == bool)
            raise TypeError(f"indices must be a list of integers, not {found}{advice}")
        if given.dtype == object:  # NumPy would cut off the fraction of a float among them.
            given = np.array([self._position(index) for index in given])
        if given.size and given.dtype.kind == "u":  # It may not fit in int64.
            self._position(given.max())
        positions = given.astype(np.int64)
        native.wrap_indices(self._handle, positions)
        return positions


class _View(Dataset):
    """Some records of another dataset, with its files, spec and options."""

    def __init__(
        self,
        parent: Dataset,
        handle: DatasetHandle,
        recipe: tuple[Callable[..., Dataset], tuple[Any, ...]] | None = None,
    ) -> None:
        """`recipe` is the call that unpickling makes. A view of an array of indices has none, as
        the extension holds the array."""
        vars(self).update(vars(parent))
        self._parent, self._handle, self._recipe = parent, handle, recipe

    def __reduce__(self) -> tuple[Any, ...]:
        if self._recipe:
            return self._recipe
        indices = np.frombuffer(native.selected_indices(self._handle), np.int64)
        return Dataset.select, (self._parent, indices)


def _parts(
    data: Dataset, fractions: NDArray[np.float64], seed: int, numbers: Iterable[int] | None = None
) -> list[Dataset]:
    """All the parts of a split, or those with these numbers."""
    len(data)  # Counting may be long, and here Ctrl-C can end it.
    handles = native.split_dataset(data._handle, fractions, seed)
    return [
        _View(data, handles[number], (_part, (data, fractions, seed, number)))
        for number in numbers or range(len(handles))
    ]


def _part(data: Dataset, fractions: NDArray[np.float64], seed: int, number: int) -> Dataset:
    return _parts(data, fractions, seed, [number])[0]


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # It has been removed, so only absolute paths can be in use.
        return ""


def _reopen(
    folder: str, names: tuple[bytes, ...], split: str | None, files: list[str], *rest: Any
) -> Dataset:
    """Opens a pickle's files, though the working directory or a folder may have changed."""
    paths = encoded_paths(files)
    if folder != _working_folder():
        names, paths = _located(folder, names), _located(folder, paths)
    with suppress(Error):  # The names are tried first, as a TFDS folder tells more than its files.
        data = Dataset(names, split, *rest)
        if encoded_paths(data.files) == paths:
            return data
    if split and set(split) & set("[+"):
        raise Error(f"the split {split!r} no longer has the files that it had", "corrupt_file")
    return Dataset(paths, None, *rest)


def _located(folder: str, paths: tuple[bytes, ...]) -> tuple[bytes, ...]:
    base = os.fsencode(folder)
    return tuple(path if b"://" in path else os.path.join(base, path) for path in paths)
