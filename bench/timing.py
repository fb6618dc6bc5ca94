"""Times things by turns, so that a machine whose speed drifts treats every side alike."""

from __future__ import annotations

import json
import os
import statistics
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from support import process
from workload import BUILD

MIN_ROUNDS = 3  # In a turn, so that its median is never the round that warmed the caches.
LONG_ROUND_SECONDS = 0.25  # Caches make no difference to a round of this length, so one will do.


class Timing(NamedTuple):
    """Seconds for one round, as harness.c reports them."""

    best: float
    p50: float
    p99: float
    mean: float


Timer = Callable[[int], Timing]  # Runs so many rounds.


def timing_of(seconds: Sequence[float]) -> Timing:
    durations, rounds = sorted(seconds), len(seconds)
    p50, p99 = durations[rounds // 2], durations[rounds * 99 // 100]
    return Timing(durations[0], p50, p99, statistics.fmean(durations))


def call_timer(call: Callable[[], object]) -> Timer:
    return lambda rounds: timing_of(timeit.repeat(call, number=1, repeat=rounds))


def program_timer(
    name: str, *arguments: object, threads: int = 0, env: Mapping[str, str] | None = None
) -> Timer:
    """For one of the time_*.c programs."""

    def run(rounds: int) -> Timing:
        command = [BUILD / "bench" / name, *arguments, rounds, *([threads] if threads else [])]
        return Timing(**json.loads(process.run(*map(str, command), env=env)))

    return run


@dataclass(frozen=True)
class Schedule:
    turns: int
    turn_seconds: float

    def by_turns(self, *timers: Timer) -> list[Timing]:
        """For each timer, the median over the turns of each statistic."""
        sides = [(timer, self._rounds(timer)) for timer in timers]
        turns = [[timer(rounds) for timer, rounds in sides] for _ in range(self.turns)]
        return [_median(side) for side in zip(*turns, strict=True)]

    def _rounds(self, timer: Timer) -> int:
        seconds = timer(MIN_ROUNDS).best
        fewest = 1 if seconds > LONG_ROUND_SECONDS else MIN_ROUNDS
        return max(fewest, round(self.turn_seconds / seconds))


def _median(timings: Sequence[Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


@contextmanager
def pinned(cores: Sequence[int]) -> Iterator[None]:
    """Confines this thread to the cores, and with it each thread and process that it starts."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
