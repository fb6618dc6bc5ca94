"""Times a case of interface_cases.py in a build, and compares builds by turns."""

from __future__ import annotations

import ctypes
import json
import os
import resource
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from interface_cases import MOST_PICKS, Call, Case, Command, Route
from samples import Sample
from service import get_timer, post_timer
from support import ROOT
from support.client import JSON, PROTOBUF, TFRECORD
from support.daemon import Daemon
from timing import Schedule, pinned
from workload import BINARY

MEDIA_TYPES = {".pb": PROTOBUF, ".json": JSON, "": TFRECORD}


class Cost(NamedTuple):
    """The seconds of one round."""

    wall: float
    cpu: float


class RefusedError(Exception):
    """The build failed the case, as an older one does if it lacks the interface."""


def _combined(combine: Callable[[Sequence[float]], float], costs: Sequence[Cost]) -> Cost:
    return Cost(*map(combine, zip(*costs, strict=True)))


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _process_cpu(pid: int) -> float:
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


@dataclass(frozen=True)
class Build:
    environment: dict[str, str]  # Its paths lead to the build's program and package.
    daemon: Daemon
    python: subprocess.Popen[str]  # It runs calls.py.

    def measure(self, case: Case, sample: Sample, rounds: int) -> Cost:
        if isinstance(case, Command):
            return _combined(statistics.median, [self._run(case, sample) for _ in range(rounds)])
        if isinstance(case, Call):
            return self._call(case, sample, rounds)
        targets = case.targets.format(name=sample.folder.name).split()
        costs = [self._request(case, target, sample, rounds) for target in targets]
        return _combined(statistics.fmean, costs)

    def _run(self, case: Command, sample: Sample) -> Cost:
        line = case.line.format(address=self.daemon.address, batch_size=sample.batch_size)
        words = ["bash", "-o", "pipefail", "-c", line] if "|" in line else shlex.split(line)
        output = subprocess.PIPE if case.is_server else subprocess.DEVNULL
        errors = subprocess.STDOUT if case.is_server else subprocess.PIPE
        before, cpu, start = set(sample.folder.iterdir()), _children_cpu(), time.perf_counter()
        with subprocess.Popen(
            words, cwd=sample.folder, env=self.environment, stdout=output, stderr=errors, text=True
        ) as process:
            if process.stdout:
                said = process.stdout.readline()
                process.kill()
            else:
                said = process.communicate()[1]
        cost = Cost(time.perf_counter() - start, _children_cpu() - cpu)
        for path in set(sample.folder.iterdir()) - before:
            path.unlink()
        if "127.0.0.1:" not in said if case.is_server else process.returncode != 0:
            raise RefusedError(f"{line}: {said}")
        return cost

    def _request(self, case: Route, target: str, sample: Sample, rounds: int) -> Cost:
        """The CPU time is the daemon's alone."""
        timer = get_timer(self.daemon, target)
        if case.body:
            path = sample.folder / case.body
            timer = post_timer(self.daemon, target, path.read_bytes(), MEDIA_TYPES[path.suffix])
        start = _process_cpu(self.daemon.pid)
        try:
            with pinned(sorted(os.sched_getaffinity(self.daemon.pid))):
                wall = timer(rounds).p50
        except AssertionError as error:
            raise RefusedError(f"{target}: {error}") from error
        # The timer sends one more request, to warm up.
        return Cost(wall, (_process_cpu(self.daemon.pid) - start) / (rounds + 1))

    def _call(self, case: Call, sample: Sample, rounds: int) -> Cost:
        """The CPU time includes what the daemon spends for a client."""
        assert self.python.stdout
        start = _process_cpu(self.daemon.pid)
        job = {"folder": str(sample.folder), "batch_size": sample.batch_size, "rounds": rounds}
        # A client shares the daemon's core, as that of a route does.
        owner = self.daemon.pid if case.is_client else os.getpid()
        os.sched_setaffinity(self.python.pid, os.sched_getaffinity(owner))
        print(json.dumps(job | case._asdict()), file=self.python.stdin, flush=True)
        answer = json.loads(self.python.stdout.readline())
        if isinstance(answer, str):
            raise RefusedError(f"{case.statement}: {answer}")
        wall, cpu = answer
        return Cost(wall, cpu + (_process_cpu(self.daemon.pid) - start) / rounds)


@contextmanager
def _started(folder: Path, samples: Sequence[Sample]) -> Iterator[Build]:
    environment = os.environ | {
        "PATH": f"{folder}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": f"{folder / 'python'}:{ROOT / 'tests'}",
        "PYTHONDONTWRITEBYTECODE": "",  # An installed package has its bytecode.
    }
    specs = [
        f"--spec={sample.folder.name}{suffix}={sample.folder / file}"
        for sample in samples
        for suffix, file in (("", "spec.json"), ("-schema", "schema.pbtxt"))
    ]
    with ExitStack() as stack:
        # Across cores, a small request's time depends on where the scheduler has put each side.
        with pinned([min(os.sched_getaffinity(0))]):
            daemon = stack.enter_context(Daemon(folder / "exampled", *specs))
        command, pipe = (sys.executable, ROOT / "bench/calls.py", daemon.url), subprocess.PIPE
        python = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)
        yield Build(environment, daemon, stack.enter_context(python))


@contextmanager
def started(other: Path | None, samples: Sequence[Sample]) -> Iterator[list[Build]]:
    """This build, and the other if there is one. Their daemons serve the samples' specs."""
    with ExitStack() as stack:
        folders = filter(None, (BINARY.parent, other))
        yield [stack.enter_context(_started(folder, samples)) for folder in folders]


class Side(NamedTuple):
    """A case in a build. Its cost is the mean over the samples."""

    build: Build
    case: Case
    samples: Sequence[Sample]

    def measure(self, rounds: int) -> Cost:
        costs = [self.build.measure(self.case, sample, rounds) for sample in self.samples]
        return _combined(statistics.fmean, costs)

    def rounds_in(self, seconds: float) -> int:
        """Also warms the caches up."""
        wall = self.measure(1).wall * len(self.samples)
        if isinstance(self.case, Route):
            wall *= len(self.case.targets.split())
        elif isinstance(self.case, Call) and self.case.is_per_record:
            wall *= min(self.samples[0].records, MOST_PICKS)
        return max(1, round(seconds / wall))


class Result(NamedTuple):
    cost: Cost  # The median over the turns.
    spread: Cost  # The range over the turns, as a share of the median.


def _result(turns: Sequence[Cost]) -> Result:
    spread = _combined(lambda each: (max(each) - min(each)) / statistics.median(each), turns)
    return Result(_combined(statistics.median, turns), spread)


def by_turns(schedule: Schedule, ours: Side, *others: Side) -> list[Result]:
    """Leaves out each of the others whose build refuses the case."""
    sides = [(ours, ours.rounds_in(schedule.turn_seconds))]
    for side in others:
        try:
            sides.append((side, side.rounds_in(schedule.turn_seconds)))
        except RefusedError:
            if side.build is ours.build:
                raise
    turns = [[side.measure(rounds) for side, rounds in sides] for _ in range(schedule.turns)]
    return [_result(side) for side in zip(*turns, strict=True)]
