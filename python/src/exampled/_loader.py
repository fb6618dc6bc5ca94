"""A dataset's batches, epoch by epoch."""

from __future__ import annotations

import json
import operator
import os
import sys
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from exampled._arguments import integer, signed_seed
from exampled._augment import Augment, set_crops
from exampled._errors import Error, Unresumable, WarnOnce, warn
from exampled._extension import native
from exampled._map import MapFunction, MappedSteps
from exampled._repr import describe_loader

if TYPE_CHECKING:
    from exampled._native import DatasetHandle, DecoderHandle, MixHandle

Rank = int | Literal["auto"] | None
Shuffle = bool | Literal["full", "blocks"]

_SHUFFLE_MODES = (False, True, "full", "blocks")  # In the order of exd_shuffle_mode.
_STATE_ENCODER = json.JSONEncoder(default=operator.index)  # A checkpoint may hold tensors.


class Source(ABC):
    """What a loader can read: a dataset or a mix."""

    _handle: DatasetHandle | MixHandle

    @property
    @abstractmethod
    def _decoder(self) -> DecoderHandle: ...

    @property
    def spec(self) -> dict[str, Any]:
        """The spec as a dictionary, in the form that `exampled spec` prints."""
        spec: dict[str, Any] = json.loads(native.spec_of(self._decoder))
        return spec

    def batches(
        self,
        batch_size: int,
        *,
        shuffle: Shuffle = False,
        seed: int = 0,
        rank: Rank = None,
        world_size: int | None = None,
        drop_remainder: bool = False,
        threads: int | None = None,
        interleave: int = 16,
        shuffle_buffer: int = 10000,
        shuffle_buffer_bytes: int = 256 << 20,
        augment: Augment | None = None,
        map: MapFunction | None = None,
    ) -> Loader:
        """Returns a loader. Each pass over it gives this process's batches of a new epoch.

        Args:
            batch_size: The number of records in one process's batch. A batch may span files.
            shuffle: "full" permutes all the records. "blocks" permutes stripes of neighbouring
                records, and shuffles them in a buffer. True means "full" where that is cheap.
            seed: The seed of shuffles, crops and `map`.
            rank: This process's rank. "auto" takes it and `world_size` from the distributed job.
            world_size: The number of processes that share the records.
            drop_remainder: Whether to drop a last step that is not full.
            threads: The threads that read and decode ahead, by default the usable cores up to 4.
            interleave: The number of stripes that a block shuffle reads at once.
            shuffle_buffer: The most records in a block shuffle's buffer.
            shuffle_buffer_bytes: The most bytes in that buffer.
            augment: A RandomResizedCrop for each image feature to crop, by name.
            map: A function of a batch and a NumPy generator. It runs ahead on threads, and the
                loader yields its results. Python's exit waits up to 5 seconds for running calls.
        """
        if (batch_size := integer(batch_size, "batch_size")) < 1:
            raise ValueError(f"batch_size must be 1 or more, not {batch_size}")
        is_size_given = world_size is not None
        rank, world_size = choose_rank(rank, world_size)
        options = {
            "shuffle": _shuffle_mode(shuffle),
            "seed": signed_seed(seed),
            "rank": rank,
            "world_size": world_size,
            "drop_remainder": bool(drop_remainder),
            "interleave": interleave,
            "shuffle_buffer": shuffle_buffer,
            "shuffle_buffer_bytes": shuffle_buffer_bytes,
        }
        if threads is not None:
            options["threads"] = threads
        options = {name: integer(value, name) for name, value in options.items()}
        loader = Loader(self._handle, self._decoder, batch_size, options, map, augment)
        loader._assumes_one_process = world_size == 1 and not is_size_given
        return loader


def _shuffle_mode(shuffle: Shuffle) -> int:
    if isinstance(shuffle, str) and shuffle not in _SHUFFLE_MODES:
        raise ValueError(f'shuffle must be True, False, "full" or "blocks", not {shuffle!r}')
    return _SHUFFLE_MODES.index(shuffle) if isinstance(shuffle, str) else bool(shuffle)


class Loader:
    """The iterable that `batches` returns. Each pass is an epoch. Threads can share it."""

    _assumes_one_process = False

    def __init__(
        self,
        source: DatasetHandle | MixHandle,
        decoder: DecoderHandle,
        batch_size: int,
        options: Mapping[str, int],
        function: MapFunction | None = None,
        augment: Augment | None = None,
    ) -> None:
        if function is not None and not callable(function):
            raise TypeError(f"map must be a function of a batch and an rng, not {function!r}")
        self._handle = native.new_loader(source, decoder, batch_size)
        self._decoder, self._batch_size, self._function = decoder, batch_size, function
        self._options = options
        self._locks: dict[int, threading.RLock] = {}
        self._warn_once = WarnOnce()
        self._latest_pass: Callable[[], _Pass | None] = lambda: None
        if augment is not None:
            set_crops(self._handle, augment)
        warn(native.configure_loader(self._handle, dict(options)))

    def __repr__(self) -> str:
        shown = {
            "shuffle": _SHUFFLE_MODES[self._options["shuffle"]],
            "rank": self._options["rank"],
            "world_size": self._options["world_size"],
            "epoch": self.epoch,
        }
        return describe_loader(self._batch_size, shown, native.parse(self._decoder, [], ()))

    @property
    def _lock(self) -> threading.RLock:
        """The lock is reentrant for signal handlers, and each child of fork() gets its own."""
        process = os.getpid()
        return self._locks.get(process) or self._locks.setdefault(process, threading.RLock())

    @property
    def epoch(self) -> int:
        """The epoch of the latest pass, or the one that was set or loaded since."""
        with self._lock:
            return native.loader_epoch(self._handle)

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass read this epoch. A state loaded for that epoch keeps its position."""
        with self._lock:
            native.set_loader_epoch(self._handle, integer(epoch, "epoch"))

    @property
    def sampler(self) -> _Sampler:
        """An object with `set_epoch`, which frameworks such as Lightning call."""
        return _Sampler(self)

    def __len__(self) -> int:
        """The number of batches in a whole epoch, which is the same for every rank."""
        with self._lock:
            return native.count_steps(self._handle)

    def __iter__(self) -> Iterator[Any]:
        """Starts the next epoch. A pass that is left after one batch does not use its epoch up."""
        _refuse_worker()
        if self._assumes_one_process:
            _refuse_later_job()
        with self._lock:
            started = _Pass(self)
            self._latest_pass = weakref.ref(started)
        return started

    def state_dict(self) -> dict[str, Any]:
        """Returns the position after the last yielded batch, which is the same on every rank."""
        with self._lock:
            state: dict[str, Any] = json.loads(native.save_loader(self._handle).decode())
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Sets `epoch`, and makes the next pass start at the state's position."""
        if not isinstance(state, Mapping):
            found = type(state).__name__
            raise TypeError(f"state must be the dictionary that state_dict() gave, not {found}")
        text = _STATE_ENCODER.encode(dict(state))
        with self._lock:
            warn(native.restore_loader(self._handle, text.encode()))

    def __getitem__(self, index: object) -> NoReturn:
        """PyTorch's DataLoader calls this, and would only say that it is not subscriptable."""
        raise TypeError("a loader takes no index, and needs no DataLoader; iterate it directly")

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a loader cannot be pickled; pickle its dataset and its state_dict()")


class _Pass(Unresumable[Any]):
    """One iteration over a loader. Its threads stop when it ends, fails or is dropped."""

    def __init__(self, loader: Loader) -> None:
        self._loader, self.has_been_read = loader, False
        self._mapped: MappedSteps | None = None
        self.start()

    def start(self) -> None:
        """Starts reading the loader's next epoch. The caller holds the loader's lock."""
        loader = self._loader
        handle = native.start_pass(loader._handle)
        if loader._function is not None:
            self._mapped = MappedSteps(handle, loader._function, loader._lock, loader._warn_once)
        batches = iter(partial(native.next_batch, handle, loader._warn_once), None)
        super().__init__(iter(self._mapped or batches))

    def __next__(self) -> Any:
        self.has_been_read = True
        with self._mapped.lock if self._mapped else self._loader._lock:
            return super().__next__()


class _Sampler:
    """Stands for the sampler of a DataLoader, whose epoch counts from a pass's first batch."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def set_epoch(self, epoch: int) -> None:
        """As `Loader.set_epoch`, but it also moves a pass that has not been read yet. When
        Lightning resumes, it calls `iter` first, and would otherwise train on the wrong epoch."""
        loader = self._loader
        with loader._lock:
            latest, former = loader._latest_pass(), loader.epoch
            loader.set_epoch(epoch)
            if latest and not latest.has_been_read and epoch != former:
                latest.start()


def choose_rank(rank: Rank, world_size: int | None) -> tuple[int, int]:
    """The rank and world size that the arguments of `batches` stand for."""
    if rank is not None and rank != "auto":
        if isinstance(rank, str):
            raise ValueError(f'rank must be a number or "auto", not {rank!r}')
        if world_size is not None:
            return rank, world_size
    job_rank, job_size = _distributed_job() or (0, 1)
    if rank == "auto":
        if job_rank is None:
            message = f'rank="auto" found WORLD_SIZE={job_size}, but RANK is not set to a number'
            raise Error(f"{message}; give rank and world_size", "invalid_request")
        if world_size not in (None, job_size):
            raise ValueError(f'world_size is {world_size}, but rank="auto" found {job_size}')
        return job_rank, job_size
    if job_size > 1 and world_size != 1:
        message = (
            f"this is one of {job_size} processes, which would all read the same records. Give "
            'rank="auto" to share the records out, or rank=0, world_size=1 to read them all'
        )
        raise Error(message, "invalid_request")
    return rank or 0, 1 if world_size is None else world_size


def _distributed_job() -> tuple[int | None, int] | None:
    """This process's rank and the number of processes, if a job is known."""
    torch = sys.modules.get("torch.distributed")
    if torch and torch.is_available() and torch.is_initialized():
        return torch.get_rank(), torch.get_world_size()
    # Asking JAX any sooner would start its backends, after which no job can be initialised.
    jax = sys.modules.get("jax")
    if jax and getattr(getattr(jax, "distributed", None), "is_initialized", bool)():
        return jax.process_index(), jax.process_count()
    size = os.environ.get("WORLD_SIZE", "").strip()
    if not size.isdecimal() or int(size) <= 1:
        return None
    rank = os.environ.get("RANK", "").strip()
    return int(rank) if rank.isdecimal() else None, int(size)


def _refuse_later_job() -> None:
    _, job_size = _distributed_job() or (0, 1)
    if job_size > 1:
        message = (
            f"this loader was made before the job of {job_size} processes began, so they would all "
            'read the same records. Call batches with rank="auto" once the job has begun, as in '
            "Lightning's train_dataloader, or give rank=0, world_size=1 to read them all"
        )
        raise Error(message, "invalid_request")


def _refuse_worker() -> None:
    torch_data = sys.modules.get("torch.utils.data")
    if torch_data and torch_data.get_worker_info() is not None:
        message = (
            "a loader is being iterated in a worker of a DataLoader, so each worker would repeat "
            "the data. It has threads of its own: iterate it directly, use num_workers=0, or give "
            "the DataLoader the dataset"
        )
        raise Error(message, "invalid_request")
