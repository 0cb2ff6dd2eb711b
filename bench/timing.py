"""What a case is, and how one is timed.

A job is written once, as calls to the Python package. "Python" is the time that they take. "C" is the time inside the
library when the same calls run straight on the calling thread. "command" is a whole process that does the same job.
The contenders take turns, so that a busy spell is fair to all, and the best turn of each counts. Where only the
interfaces are compared, each long call starts as a new process would, with no freed memory to reuse.
"""

from __future__ import annotations

import ctypes
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from polyvis._header import FUNCTIONS
from polyvis._library import lib

BUILD = Path(os.environ["POLYVIS_LIBRARY"]).resolve().parent
TURN_SECONDS = 0.01  # a quick job repeats for this long in each turn
MOST_TURNS = 3
SECONDS_EACH = 0.15  # after which a contender gets no more turns, unless that would leave it a first, cold one alone
COLD_SECONDS = 0.6
MOST_RETRIES = 4  # more turns for all the interfaces while one seems too dear, since a short spell can be unlucky

LARGE_SECONDS = 0.005  # a shorter call shows an interface's fixed cost, and says little about growth
LARGE_PROCESS_SECONDS = 0.05
MOST_OVERHEAD = 0.15


class Charged(float):
    """Seconds that a contender returns, to be charged in place of its wall time."""


@dataclass
class Job:
    work: Callable[[int], Any]  # given the number of threads
    command: list[object] = field(default_factory=list)  # the arguments of the same job
    peers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    racer: str = "C"  # the interface that meets the peers
    agree: Callable[[Any, Any], bool] | None = None  # about polyvis's result and a peer's
    in_python: bool = True  # False where `work` calls the library directly
    least_turns: int = 1  # 2 where a peer sets itself up in its first call, however long that takes
    threaded: bool = False  # also time the racer on two threads
    remark: Callable[[], str] = str


class Case(NamedTuple):
    feature: str
    name: str
    size: int  # cases that differ only in this show how time and memory grow
    prepare: Callable[[], Job]
    environment: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return f"{self.feature}: {self.name}" + f" {self.size}" * bool(self.size)


@dataclass
class Timing:
    seconds: float = math.inf
    peak_bytes: int = 0  # above what was resident before
    spent: float = 0
    turns: int = 0


class Outcome(NamedTuple):
    timings: dict[str, Timing]
    ratios: dict[str, float]  # each peer's time over the racer's
    gain: float | None  # from a second thread
    remark: str


def time_call(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    return float(result) if isinstance(result, Charged) else seconds, result


class LibraryClock:
    """Stands in for the library's functions, and adds up the time in them."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.functions = {name: self.timed(getattr(lib, name)) for name in FUNCTIONS}

    def timed(self, function: Any) -> Callable[..., Any]:  # noqa: ANN401
        def call(*arguments: object) -> object:
            start = time.perf_counter()
            result = function(*arguments)
            self.seconds += time.perf_counter() - start
            return result

        call.restype = function.restype
        return call

    def time_call(self, call: Callable[[], Any]) -> tuple[float, Any]:
        # The package starts a thread to wait on only when it is called from the main one.
        with mock.patch.dict(vars(lib), self.functions), mock.patch("threading.main_thread", object):
            self.seconds = 0.0
            result = call()
            return self.seconds, result


def run_command(arguments: list[object], threads: int) -> None:
    subprocess.run([BUILD / "polyvis", *map(str, arguments), "--quiet", f"--threads={threads}"], check=True)


def resident_bytes(kind: str) -> int:
    return 1024 * int(re.search(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def release_memory() -> None:
    ctypes.CDLL(None).malloc_trim(0)


def take_turn(timing: Timing, run: Callable[[], tuple[float, Any]], cold: bool) -> object:
    if timing.turns == 0:
        release_memory()
        Path("/proc/self/clear_refs").write_text("5")  # starts the peak again
    before, start, result = resident_bytes("VmRSS"), time.perf_counter(), None
    while True:
        del result
        for output in Path().glob("output.*"):  # replacing a file costs more than making one
            output.unlink()
        if cold and timing.seconds > TURN_SECONDS / 10:
            release_memory()
        seconds, result = run()
        timing.seconds = min(timing.seconds, seconds)
        if time.perf_counter() > start + TURN_SECONDS:
            break
    timing.spent += time.perf_counter() - start
    timing.peak_bytes = timing.peak_bytes if timing.turns else max(resident_bytes("VmHWM") - before, 0)
    timing.turns += 1
    return result


def overheads(timings: dict[str, Timing]) -> dict[str, float]:
    """What each interface adds to a large call, where that is too much."""
    plain = timings["C"].seconds
    large = {"Python": LARGE_SECONDS, "command": LARGE_PROCESS_SECONDS}
    added = {name: timings[name].seconds / plain - 1 for name in large if name in timings and plain > large[name]}
    return {name: share for name, share in added.items() if share > MOST_OVERHEAD}


def contenders(job: Job, threads: int) -> dict[str, Callable[[], tuple[float, Any]]]:
    runs = {"C": partial(LibraryClock().time_call, partial(job.work, threads))}
    if job.in_python:
        runs["Python"] = partial(time_call, partial(job.work, threads))
    if job.command:
        runs["command"] = partial(time_call, partial(run_command, job.command, threads))
    return runs


def measure(job: Job, with_peers: bool) -> Outcome:
    peers = job.peers if with_peers else {}
    runs = contenders(job, 1) | {name: partial(time_call, peer) for name, peer in peers.items()}
    if job.threaded:
        runs["two threads"] = contenders(job, 2)[job.racer]
    timings = {name: Timing() for name in runs}
    results = {}
    for turn in range(MOST_TURNS):
        for name, timing in timings.items():
            if turn < job.least_turns or timing.spent < (COLD_SECONDS if turn == 1 else SECONDS_EACH):
                result = take_turn(timing, runs[name], cold=not job.peers)
                results[name] = result if job.agree else None
                del result
    for _ in range(MOST_RETRIES):
        for name in contenders(job, 1) if overheads(timings) else ():
            take_turn(timings[name], runs[name], cold=not job.peers)
    for name in peers:
        if job.agree and not job.agree(results["C"], results[name]):
            sys.exit(f"polyvis and {name} disagree")
    ours = timings[job.racer].seconds
    gain = ours / timings.pop("two threads").seconds if job.threaded else None
    return Outcome(timings, {name: timings[name].seconds / ours for name in peers}, gain, job.remark() if peers else "")
