"""Processes that draw and augment for the input pipeline. Python's threads could use only one core."""

import itertools
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cached_property, partial
from typing import Any

import cv2
import numpy as np

from training.words.scripts import Source

STRIPS_A_JOB = 16
JOBS_A_WORKER = 2  # under way at once, so that none waits for its next

Strip = tuple[np.ndarray, str]

_residents: Sequence[Callable] = ()  # in a worker


class Workers:
    """Results come in the order of their jobs, so the number of workers changes none of them.

    With a count of 0 the caller does the work. Each worker receives the `residents` once, and they may keep
    what they load from job to job. Any other function travels with each of its jobs.
    """

    def __init__(self, count: int = 0, residents: Sequence[Callable] = ()) -> None:
        self.count, self._residents = count, list(residents)
        self._spent, self._lock = 0.0, threading.Lock()
        context = multiprocessing.get_context("spawn")  # a fork would copy TensorFlow's threads and CUDA
        self._pool = ProcessPoolExecutor(count, context, begin_worker, (self._residents,)) if count else None

    def run(self, function: Callable, *arguments: object) -> Any:
        return self._result(self._submit(function, *arguments)) if self._pool else function(*arguments)

    def map(self, function: Callable, jobs: Iterable[object]) -> Iterator:
        if not self._pool:
            yield from map(function, jobs)
            return
        started = (self._submit(function, job) for job in jobs)
        waiting = deque(itertools.islice(started, JOBS_A_WORKER * self.count))
        while waiting:
            yield self._result(waiting.popleft())
            waiting.extend(itertools.islice(started, 1))

    def cpu_seconds(self) -> float:
        """Of this process, and of the jobs that the workers have finished."""
        return time.process_time() + self._spent

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _submit(self, function: Callable, *arguments: object) -> Future:
        assert self._pool is not None
        named = self._residents.index(function) if function in self._residents else function
        return self._pool.submit(_work, named, *arguments)

    def _result(self, future: Future) -> Any:
        result, seconds = future.result()
        with self._lock:
            self._spent += seconds
        return result


class Drawer:
    """Draws synthetic strips in jobs that have a seed each, so it does not matter which process takes one."""

    def __init__(self, make_source: Callable[[int], Source]) -> None:
        self._make_source = make_source

    def drawing(self, workers: Workers, seed: int) -> Callable[[], Strip]:
        """Gives the next strip at each call. The drawer must be one of the workers' residents."""
        jobs = ((seed, number) for number in itertools.count())
        return partial(next, itertools.chain.from_iterable(workers.map(self, jobs)))

    def __call__(self, seed: Sequence[int]) -> list[Strip]:
        self._source.restart(np.random.PCG64([*seed, 1]).state)
        return [self._source.draw() for _ in range(STRIPS_A_JOB)]

    @cached_property
    def _source(self) -> Source:
        return self._make_source(0)


def begin_worker(residents: Sequence[Callable] = ()) -> None:
    global _residents
    _residents = residents
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the run's to answer
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work(function: Callable | int, *arguments: object) -> tuple[Any, float]:
    began = time.process_time()
    result = (_residents[function] if isinstance(function, int) else function)(*arguments)
    return result, time.process_time() - began
