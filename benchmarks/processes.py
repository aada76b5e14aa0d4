"""Real servers, clusters and runs on loopback, for benchmarks and tests."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

HTR_TF = (sys.executable, "-m", "htr_tf")


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    log: list[str]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def running(*arguments: object, **environment: str) -> Iterator[subprocess.Popen[str]]:
    """`htr-tf ARGUMENTS` with its standard error piped, killed on leaving."""
    command = [*HTR_TF, *map(str, arguments)]
    # A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | environment,
        preexec_fn=heed_ctrl_c,
    ) as run:
        try:
            yield run
        finally:
            run.kill()


@contextmanager
def running_server(*arguments: object, **environment: str) -> Iterator[Server]:
    with running("serve", "--port", 0, *arguments, **{"HTR_TF_API_KEY": "", **environment}) as process:
        assert process.stderr is not None
        log = []
        for line in process.stderr:
            log.append(line)
            if address := re.search(r" at http://127\.0\.0\.1:(\d+)", line):
                break
        else:
            raise RuntimeError("the server did not start: " + "".join(log))
        threading.Thread(target=log.extend, args=(process.stderr,), daemon=True).start()
        yield Server(int(address[1]), process.pid, log)


def running_cluster() -> Any:
    """A Dask scheduler and two worker processes, as a context manager."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    )


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up after {seconds} s")
        time.sleep(0.02)
