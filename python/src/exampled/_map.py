"""`batches(map=fn)`: calls the function on batches ahead of the caller, on threads.

Only the caller's thread takes batches from the extension, so Ctrl-C, warnings and fork() work as
they do without `map`. The threads run nothing but the function.
"""

from __future__ import annotations

import atexit
import os
import struct
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exampled._errors import Error
from exampled._extension import native
from exampled._tensors import Batch

if TYPE_CHECKING:
    from exampled._native import Mark, PassHandle

MapFunction = Callable[[Batch, "np.random.Generator"], Any]

_SPARE_STEPS = 2  # A pass holds this many steps more than it has threads, so that none is idle.
_EXIT_SECONDS = 5  # How long the interpreter's exit waits for the calls that are under way.


# ---- Threads ----


class _Call:
    """One call of a function, made by whichever thread comes to it first."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self._waiting = [function]  # list.pop() is atomic, so only one thread gets the function.
        self._done = threading.Event()
        self._result: Any = None
        self._error: BaseException | None = None

    def run(self) -> None:
        try:
            function = self._waiting.pop()
        except IndexError:
            return
        try:
            self._result = function()
        except BaseException as error:
            self._error = error
        self._done.set()

    def cancel(self) -> None:
        self._waiting.clear()

    def result(self) -> Any:
        self._done.wait()
        if self._error is None:
            return self._result
        try:
            raise self._error
        finally:
            self._error = None  # Its traceback refers to this call.


class _Pool:
    """Threads that make calls in order. A ThreadPoolExecutor would not do: at the interpreter's
    exit it waits for its calls without limit, and refuses the threads that are still training."""

    def __init__(self, size: int) -> None:
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._is_open = True
        self.threads: list[threading.Thread] = []
        with suppress(RuntimeError):  # No more threads can be started.
            for _ in range(size):
                thread = threading.Thread(target=self._work, name="exampled-map", daemon=True)
                thread.start()
                self.threads.append(thread)

    def submit(self, call: _Call) -> None:
        self._calls.put(call)
        if not self._is_open:  # The threads may have ended already.
            call.run()

    def close(self) -> None:
        """Ends the threads after the calls so far. It takes no lock, as a finalizer may call it."""
        self._is_open = False
        self._calls.put(None)

    def _work(self) -> None:
        _working[threading.current_thread()] = self
        while call := self._calls.get():
            call.run()
            del call  # An idle thread would keep the result in memory.
        self._calls.put(None)  # For the next thread.
        del _working[threading.current_thread()]


_working: dict[threading.Thread, _Pool] = {}


@atexit.register
def _close_pools() -> None:
    """Python ends its daemon threads abruptly, which aborts the process if one is in PyTorch."""
    deadline = time.monotonic() + _EXIT_SECONDS
    for thread, pool in _working.copy().items():
        pool.close()
        thread.join(max(deadline - time.monotonic(), 0))


# ---- The pass ----


class _Step(NamedTuple):
    """A step that was taken ahead. It has a call, an error, or at the pass's end neither."""

    warnings: list[str]
    mark: Mark = (0, 0, False)
    call: _Call | None = None
    error: Error | None = None


class MappedSteps:
    """The results of the function on the batches of a pass, in order. The loader's position moves
    only when one is handed to the caller."""

    def __init__(
        self,
        handle: PassHandle,
        function: MapFunction,
        loader_lock: AbstractContextManager[object],
        warn: Callable[[list[str]], None],
    ) -> None:
        self._handle, self._function = handle, function
        self._loader_lock, self._warn = loader_lock, warn
        self._seed, self._epoch, self._rank, self._threads = native.describe_pass(handle)
        self._ahead: deque[_Step] = deque()
        self._process, self._lock = os.getpid(), threading.RLock()

    @property
    def lock(self) -> threading.RLock:
        """The lock to hold while advancing the iterator."""
        if self._process != os.getpid():  # The threads are gone, and may have held any lock.
            message = "this pass began before fork(), in another process; start a new one"
            raise Error(message, "invalid_request")
        return self._lock

    def __iter__(self) -> Iterator[Any]:
        pool = _Pool(self._threads)
        try:
            while (step := self._next_step(pool)).call:
                yield self._hand_over(step)
            self._hand_over(step)
        finally:
            for step in self._ahead:
                if step.call:
                    step.call.cancel()
            pool.close()
            self._ahead.clear()
            del self._handle  # A traceback that is kept must not keep the reader's threads.

    def _next_step(self, pool: _Pool) -> _Step:
        ahead = self._ahead
        most = len(pool.threads) + _SPARE_STEPS if pool.threads else 1
        while len(ahead) < most and (not ahead or ahead[-1].call):
            ahead.append(self._take(pool))
        return ahead.popleft()

    def _take(self, pool: _Pool) -> _Step:
        warnings: list[str] = []
        try:
            with self._loader_lock:
                batch, mark = native.take_batch(self._handle, warnings.extend)
        except Error as error:
            return _Step(warnings, error=error)
        if batch is None:
            return _Step(warnings, mark)
        _, position, _ = mark  # It names the step in the same way after a resume.
        seeds = struct.pack("<qqQq", self._seed, self._epoch, position, self._rank)
        call = _Call(partial(_apply, self._function, batch, seeds, _cuda_device()))
        if pool.threads:
            pool.submit(call)
        else:
            call.run()
        return _Step(warnings, mark, call)

    def _hand_over(self, step: _Step) -> Any:
        """The loader is not locked during the wait, as the function may ask it for its epoch."""
        if step.error:
            raise step.error
        self._warn(step.warnings)
        result = step.call.result() if step.call else None
        with self._loader_lock:
            native.confirm_batch(self._handle, step.mark)
        return result


def _cuda_device() -> int | None:
    cuda = sys.modules.get("torch.cuda")
    return cuda.current_device() if cuda and cuda.is_initialized() else None


def _apply(function: MapFunction, batch: Batch, seeds: bytes, cuda_device: int | None) -> Any:
    """Each thread has its own CUDA device, at first 0. So it is given the caller's, or else
    `batch.to("cuda")` would use the same GPU on every rank."""
    if cuda_device is not None:
        sys.modules["torch.cuda"].set_device(cuda_device)
    # NumPy would shorten small seeds before it joins them, and so confuse different lists.
    words = np.frombuffer(seeds, "<u4").astype(np.uint32)
    return function(batch, np.random.Generator(np.random.PCG64(words)))
