"""Rows of writing for a GPU. It learns faster than they can be drawn, so each is kept a while and reused."""

import multiprocessing
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from htr_tf.errors import HtrError
from training.data.workers import begin_worker

POOLED = 6000  # rows of each source; about 0.6 GB


class Rows(NamedTuple):
    ink: np.ndarray  # uint8 (rows, height, width, 1)
    labels: np.ndarray  # (rows, most labels)
    counts: np.ndarray


Drawing = Callable[[], Iterator[tuple[int, Rows]]]  # endless rows, each with the number of their source


class _Pool:
    """The latest rows of one source."""

    def __init__(self) -> None:
        self.rows: Rows | None = None
        self.added = 0

    def add(self, rows: Rows) -> None:
        self.rows = self.rows or Rows(*(np.zeros((POOLED, *part.shape[1:]), part.dtype) for part in rows))
        for kept, part in zip(self.rows, rows, strict=True):
            kept[(self.added + np.arange(len(part))) % POOLED] = part
        self.added += len(rows.ink)


class Supply:
    def __init__(self, drawings: Sequence[Drawing], shares: Sequence[float], seed: int) -> None:
        """Starts a process for each drawing."""
        context = multiprocessing.get_context("spawn")  # a fork would copy JAX's threads and CUDA
        self._queue = context.Queue(4 * len(drawings))
        self._workers = [
            context.Process(target=_work, args=(drawing, self._queue), daemon=True) for drawing in drawings
        ]
        self._pools, self._arrival = [_Pool() for _ in shares], threading.Condition()
        self._bounds, self._rng = np.cumsum(shares) / sum(shares), np.random.default_rng(seed)
        self._error: Exception | None = None
        for worker in self._workers:
            worker.start()
        threading.Thread(target=self._receive, daemon=True).start()

    @property
    def drawn(self) -> int:
        """Rows, so far."""
        return sum(pool.added for pool in self._pools)

    def batch(self, size: int) -> Rows:
        """Every batch has nearly the same mixture, which keeps batch normalisation steady."""
        sources = np.searchsorted(self._bounds, (np.arange(size) + self._rng.random()) / size)
        with self._arrival:
            while not (self._error or all(self._pools[source].added for source in sources)):
                if not self._arrival.wait(1) and any(worker.exitcode for worker in self._workers):
                    raise HtrError("a process that draws was killed; give fewer --workers")
            if self._error:
                raise self._error
            chosen = []
            for pool in (self._pools[source] for source in sources):
                place = self._rng.integers(min(pool.added, POOLED))
                chosen.append([part[place] for part in pool.rows or ()])
            return Rows(*map(np.stack, zip(*chosen, strict=True)))

    def close(self) -> None:
        for worker in self._workers:
            worker.terminate()

    def _receive(self) -> None:
        while True:
            item = self._queue.get()
            with self._arrival:
                if isinstance(item, Exception):
                    self._error = item
                else:
                    self._pools[item[0]].add(item[1])
                self._arrival.notify()


def _work(drawing: Drawing, queue: multiprocessing.Queue) -> None:
    begin_worker()
    try:
        for item in drawing():
            queue.put(item)
    except Exception as error:  # the run raises it
        queue.put(error)
