"""Processes that are ended when their work takes too much time or memory, at no cost to any other work.

They are plain subprocesses: `multiprocessing` would run the user's script again in each, and may not be
used inside a Dask worker.
"""

import math
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import psutil

from htr_tf.errors import InputError, LimitError, message
from htr_tf.paging import child
from htr_tf.system import limits

Result = TypeVar("Result")

WORKER_MEMORY = 700_000_000  # on a 12-megapixel photo
WATCH_SECONDS = 0.1
IDLE_SECONDS = 300  # of wall time, after which a worker that does nothing is taken to hang
SIGN_OF_WORK = 0.25  # seconds of processor time; even a deadlocked process uses a trickle
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Otherwise a third of the detector's time on Linux goes on fetching back memory that it has just freed.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=0x2000000"
    ":glibc.malloc.trim_threshold=0x10000000",
}

_started_ahead: list["_Process"] = []


class Stopped(Exception):
    """Nobody waits for this work any more."""


class _Died(Exception):
    pass


class _Usage(NamedTuple):
    seconds: float  # of processor time
    memory: int


def _hung(seconds: float) -> LimitError:
    return LimitError(message("its worker did nothing for {seconds} s and was ended", seconds=round(seconds)))


class Runner(Protocol):
    @property
    def count(self) -> int:
        """How many calls are worth making at once."""

    def run(
        self,
        function: Callable[..., Result],
        *arguments: Any,
        stop: threading.Event | None = None,
        is_limited: bool = True,
    ) -> Result: ...


def start_ahead(module: str) -> None:
    """Starts the process that the first call will get, so that it imports this while the caller starts up."""
    _started_ahead.append(_Process(module))


def default_worker_count() -> int:
    import cv2  # its count heeds a container's quota and a job scheduler's affinity mask

    return max(1, min(cv2.getNumberOfCPUs(), psutil.virtual_memory().total // 2 // WORKER_MEMORY))


class Workers:
    """Up to `count` processes, by default one a core, each started when needed. Threads may share it."""

    def __init__(
        self,
        count: int | None = 1,
        seconds: float = limits.READING_SECONDS,
        memory: int = limits.PAGE_MEMORY,
        idle_seconds: float = IDLE_SECONDS,
    ) -> None:
        self._count, self._seconds, self._memory, self._idle_seconds = count, seconds, memory, idle_seconds
        self._busy, self._place_freed = 0, threading.Condition()
        self._idle: list[_Process] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()

    @cached_property
    def count(self) -> int:
        return self._count or default_worker_count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start_another(self, module: str) -> None:
        """One that imports this until a call finds the others busy."""
        with self._lock:
            self._idle.insert(0, _Process(module))

    def close(self) -> None:
        """Calls that are running or waiting raise Stopped."""
        with self._lock:
            self._closed.set()
            while self._idle:
                self._idle.pop().end()

    def run(
        self,
        function: Callable[..., Result],
        *arguments: Any,
        stop: threading.Event | None = None,
        is_limited: bool = True,
    ) -> Result:
        """Calls an importable function in a free process. Past a limit it raises LimitError.

        Without `is_limited` the call may take any time and memory, but is still ended if it hangs.
        """

        def check_wanted() -> None:
            if self._closed.is_set() or (stop and stop.is_set()):
                raise Stopped

        call = pickle.dumps((function, arguments))
        seconds, memory = (self._seconds, self._memory) if is_limited else (math.inf, math.inf)
        with self._place():
            for _ in range(2):  # the system may have ended it for another's sake
                check_wanted()
                with suppress(_Died):
                    kind, value = self._call(call, seconds, memory, check_wanted)
                    if kind == child.RAISED:
                        raise value
                    return value
        raise InputError(message("its worker crashed or ran out of memory, twice"))

    @contextmanager
    def _place(self) -> Iterator[None]:
        with self._place_freed:  # a lone page never waits for the cores to be counted
            self._place_freed.wait_for(lambda: not self._busy or self._busy < self.count)
            self._busy += 1
        try:
            yield
        finally:
            with self._place_freed:
                self._busy -= 1
                self._place_freed.notify()

    def _call(self, call: bytes, seconds: float, memory: float, check: Callable[[], None]) -> tuple[str, Any]:
        with self._lock:
            process = free.pop() if (free := _started_ahead or self._idle) else _Process()
        try:
            answer = process.answer(call, seconds, memory, self._idle_seconds, check)
        except BaseException:
            process.end()
            raise
        with self._lock:
            if self._closed.is_set():
                process.end()
            else:
                self._idle.append(process)
        return answer


class _Process:
    def __init__(self, *modules: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {child.__name__} as worker; worker.main()", *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # out of Ctrl-C's reach, even while it starts
        )
        self._watched: psutil.Process | None = None
        self._messages: queue.SimpleQueue[tuple[str, Any] | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def answer(
        self, call: bytes, most: float, memory: float, most_idle: float, check: Callable[[], None]
    ) -> tuple[str, Any]:
        assert self._process.stdin is not None
        try:
            seconds, started = most, self._usage().seconds
            own, at_last_sign, idle = started, started, 0.0
            pickle.dump(call, self._process.stdin)
            self._process.stdin.flush()
            while True:
                with suppress(queue.Empty):
                    if (received := self._messages.get(timeout=WATCH_SECONDS)) is None:
                        raise _Died
                    kind, value = received
                    if kind == child.STARTED:  # on Windows, what we started is only a launcher
                        self._watched = psutil.Process(value)
                    elif kind == child.ALLOW:
                        seconds, started = min(value, most), self._usage().seconds
                    else:
                        return received
                    continue
                check()
                used = self._usage()
                if used.seconds == own:  # it waits, perhaps for a program that it started, such as ddjvu
                    used = self._usage(self._programs())
                else:
                    own = used.seconds
                if used.seconds - started > seconds:
                    raise limits.too_slow(seconds)
                if used.memory > memory:
                    raise limits.too_large(int(memory))
                if used.seconds > at_last_sign + SIGN_OF_WORK:
                    at_last_sign, idle = used.seconds, 0.0
                # Counted in waits and not by the clock, which runs on while a laptop sleeps.
                elif (idle := idle + WATCH_SECONDS) > most_idle:
                    raise _hung(most_idle)
        except (OSError, psutil.NoSuchProcess) as error:
            raise _Died from error

    def end(self) -> None:
        assert self._process.stdin is not None
        for process in (self._watched or self._process, *self._programs()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()

    def _programs(self) -> list[psutil.Process]:
        """Those that the worker has started. To find them takes a look at every process of the system."""
        with suppress(psutil.NoSuchProcess):
            return self._watched.children(recursive=True) if self._watched else []
        return []

    def _usage(self, programs: Sequence[psutil.Process] = ()) -> _Usage:
        seconds, memory = 0.0, 0
        for process in (self._watched, *programs) if self._watched else ():
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # the worker's own end closes its pipe
                seconds += sum(process.cpu_times()[:4])  # with that of its programs that have ended
                memory += process.memory_info().rss
        return _Usage(seconds, memory)

    def _listen(self) -> None:
        assert self._process.stdout is not None
        try:
            with self._process.stdout as answers, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._messages.put(pickle.load(answers))
        finally:
            self._messages.put(None)
