"""A Dask cluster in place of local workers. Its machines see the inputs under the same paths."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cache
from typing import Any, Self

from htr_tf.errors import HtrError, InputError, UsageError, message
from htr_tf.paging.workers import Result, Stopped, Workers

CONNECT_SECONDS = 10
CALLS_A_THREAD = 2  # one running and one waiting
RECOUNT_SECONDS = 5  # workers come and go
_UNLIMITED = 10_000


class Cluster:
    def __init__(self, address: str, say: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError as error:
            raise UsageError("--scheduler needs Dask: install htr-tf with its `cluster` extra") from error
        for logger in ("distributed", "distributed.client"):  # we report their failures, in one line
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        try:
            distributed.comm.get_address_host(address)  # a Client that fails on a malformed one hangs at exit
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise UsageError(f"no Dask scheduler answers at {address} ({error})") from error
        self._address, self._is_closed = address, False
        self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        if not self._threads:
            say(f"waiting for workers to join {address}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_closed = True
        self._client.close()

    @property
    def count(self) -> int:
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            self._counted = time.monotonic()
            with suppress(Exception):  # the next call names the failure
                self._threads = sum(self._client.nthreads().values())
        return CALLS_A_THREAD * max(1, self._threads)

    def run(
        self,
        function: Callable[..., Result],
        *arguments: Any,
        stop: threading.Event | None = None,
        is_limited: bool = True,
    ) -> Result:
        import distributed

        def is_unwanted() -> bool:
            return self._is_closed or bool(stop and stop.is_set())

        try:
            # Dask would look inside plain tuples and dataclasses, and copy them.
            future = self._client.submit(_Call(function, arguments, is_limited), pure=False)
            done = threading.Event()
            future.add_done_callback(lambda _: done.set())
            while not done.wait(1):
                if is_unwanted():
                    future.cancel()
                    break
            value, failure = future.result(timeout=CONNECT_SECONDS)
        except distributed.KilledWorker as error:
            raise InputError(message("its worker crashed or ran out of memory, each time")) from error
        except (CancelledError, Exception) as error:  # Dask's, or a worker's that lacks our package
            if is_unwanted():
                raise Stopped from error
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise HtrError(
                f"the cluster at {self._address} failed ({cause:.200}); run again to carry on"
            ) from error
        if failure:
            raise failure
        return value


class _Call:
    """Runs in a Dask worker, which hands it on to a process that it can end."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...], is_limited: bool) -> None:
        self._function, self._arguments, self._is_limited = function, arguments, is_limited

    def __call__(self) -> tuple[Any, Exception | None]:
        try:
            return _own_workers().run(self._function, *self._arguments, is_limited=self._is_limited), None
        except Exception as error:
            return None, error


@cache
def _own_workers() -> Workers:
    return Workers(_UNLIMITED)  # as many as Dask has threads
