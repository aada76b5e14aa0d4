"""The worker process: calls each function that arrives on standard input, and sends back what came of it."""

import importlib
import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, BinaryIO

STARTED, ALLOW, RETURNED, RAISED = "started", "allow", "returned", "raised"

_parent: BinaryIO | None = None


def allow(seconds: float) -> None:
    """From now on, the running function may take so much processor time."""
    _send(ALLOW, seconds)


def main() -> None:
    global _parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    _parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for an answer
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(_take_standard_input(), calls), daemon=True).start()
    _send(STARTED, os.getpid())
    for module in sys.argv[1:]:
        importlib.import_module(module)
    while True:
        _answer(calls.get())


def _take_standard_input() -> BinaryIO:
    """Moves the parent's pipe to a descriptor of its own, and leaves the null device in its place.

    On Windows, a library that touches standard input as it loads, as NumPy does, waits for ever behind a
    thread that is reading from it (numpy issue 24290, CPython issue 78961).
    """
    pipe = os.fdopen(os.dup(0), "rb")
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return pipe


def _answer(call: bytes) -> None:
    try:
        function, arguments = pickle.loads(call)
        _send(RETURNED, function(*arguments))
    except Exception as error:
        is_portable = type(error).__module__ in ("htr_tf.errors", "builtins")
        _send(RAISED, error if is_portable else RuntimeError(f"{type(error).__name__}: {error}"))


def _listen(pipe: BinaryIO, calls: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the parent ends, even by a kill, and then so does any work."""
    try:
        while True:
            calls.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _send(kind: str, value: Any) -> None:
    assert _parent is not None
    content = pickle.dumps((kind, value))
    try:
        _parent.write(content)
        _parent.flush()
    except OSError:
        os._exit(0)
