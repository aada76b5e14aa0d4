"""Keeps the workers busy: each piece of work waits for one in a thread of its own."""

import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], at_once: Callable[[], int]
) -> Iterator[tuple[Item, Result]]:
    """Yields in order of completion. Items are taken only when they are due."""
    running: dict[Future[Result], Item] = {}
    finished: queue.SimpleQueue[Future[Result]] = queue.SimpleQueue()
    pool, waiting = ThreadPoolExecutor(MAX_THREADS), iter(items)
    try:
        while True:
            for item in islice(waiting, max(0, at_once() - len(running))):
                running[future := pool.submit(work, item)] = item
                future.add_done_callback(finished.put)
            if not running:
                return
            with suppress(queue.Empty):  # Windows delivers Ctrl-C only between waits, and clusters grow
                future = finished.get(timeout=1)
                yield running.pop(future), future.result()
    finally:
        pool.shutdown(wait=False)


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], at_once: Callable[[], int]
) -> Iterator[tuple[Item, Result]]:
    """As `side_by_side`, in the order given."""

    def work_on(placed: tuple[int, Item]) -> Result:
        return work(placed[1])

    early: dict[int, tuple[Item, Result]] = {}
    due = 0
    for (place, item), result in side_by_side(work_on, enumerate(items), at_once):
        early[place] = (item, result)
        while due in early:
            yield early.pop(due)
            due += 1
