"""The `exampled` command of the compiled wheel.

It is outside the package `exampled`, whose import would take many times as long as most commands.
"""

import os
import sys

from _exampled_command import _native


class _LazyStore:
    """Stands for the store of URLs, which is made when the first URL is read."""

    progress = False  # The commands draw their own bars.

    def __init__(self) -> None:
        self._made: dict[str, object] = {}

    def __getattr__(self, name: str) -> object:
        import signal  # It too takes longer to import than a small file takes to read.

        def call(*arguments: object) -> object:
            # SIGPIPE ends the command when its output is closed, but must not when a server closes
            # a connection. The threads that the store starts inherit this mask.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
            try:
                return getattr(self._store(), name)(*arguments)
            finally:
                signal.sigtimedwait([signal.SIGPIPE], 0)
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

        return call

    def forget(self) -> None:
        """A store holds each file to its first version, so the daemon's reloads need a new one."""
        self._made.clear()

    def _store(self) -> object:
        from exampled._fs import Store

        return self._made.get("store") or self._made.setdefault("store", Store())


def main() -> int:
    return _native.run(_LazyStore(), tuple(map(os.fsencode, sys.argv[1:])))
